/*
 * One computation per missing key. Include <larder.h>, not this file.
 *
 * The first caller to miss a key takes its lease and computes the value, while others wait for that
 * key alone. To every other call a leased key is absent. A lease is never evicted.
 *
 * Waiting is never much worse than computing:
 *
 * - One waiter takes over if the holder gives up, if its process dies, or if its lease runs out.
 * - All waiters compute side by side if a computation fails or its result cannot be stored, or
 *   once they have seen two end with no value. Callers who come later wait as usual.
 * - A caller computes at once where waiting could deadlock. See larder_fetch_state.
 *
 * The first result to arrive is stored, however late, if the lease has passed unbroken from holder
 * to holder since its computation began. Any write, delete or clear breaks it, and so does
 * replacing the cache. A lease that nobody holds may also be dropped for its space: after four or
 * more times its length if it ran out, and at any time if its holder gave up or died.
 *
 * larder_fetch() does all of this. larder_fetch_step() is the same for a caller that must do its
 * own sleeping, and larder_lease() for one that keeps only a token.
 */
#ifndef LARDER_LEASES_H
#define LARDER_LEASES_H

#define LARDER_LEASE_MS 30000 /**< How long a lease lasts by default. */

struct larder_lease_options {
    uint64_t lease_ms; /**< After this long, another caller takes over. 0 is LARDER_LEASE_MS. */
    /**
     * While another caller computes, accept a value that expired at most this long ago, if the
     * cache still holds it. 0 accepts none.
     */
    uint64_t stale_ms;
    bool no_wait; /**< Give LARDER_EXISTS whenever another caller holds the lease. */
    uint64_t reserve[4];
};

/* ---- With a callback ----------------------------------------------------------------------- */

/**
 * Computes a value into buf, and sets *value_len. It may call larder, larder_fetch() included.
 * On any status but LARDER_OK, nothing is stored. It must return or end its thread: it may not
 * longjmp() or throw.
 */
typedef enum larder_status larder_compute_fn(void *arg, void *buf, size_t buf_size,
                                             size_t *value_len);

/**
 * Gets a value, or computes and stores it while other callers wait.
 *
 * A set or delete of the key during the computation wins: the caller still gets its own result,
 * which is not stored. So it does when the cache is too full or busy to store it. A fetch of the
 * same key from inside compute computes at once. A thread that exits or is cancelled inside
 * compute gives up its lease.
 *
 * @param options  May be NULL.
 *
 * @return LARDER_OK with the value in buf, or the failure of larder_lease() or of compute.
 */
enum larder_status larder_fetch(struct larder *cache, const void *key, size_t key_len, void *buf,
                                size_t buf_size, size_t *value_len, larder_compute_fn *compute,
                                void *arg, uint64_t ttl_ms,
                                const struct larder_lease_options *options);

/* ---- Step by step -------------------------------------------------------------------------- */

/**
 * One fetch of one key, from its first step to its end. Zero it, and set the first two fields.
 * It owns nothing, so a caller that is only waiting may walk away from it.
 *
 *     struct larder_fetch_state state = {.outer = current};
 *     while ((status = larder_fetch_step(cache, ..., &state, &item)) == LARDER_EXISTS)
 *         sleep for state.pause_us;
 *     if (status == LARDER_MISS) {
 *         compute, with current = &state;
 *         larder_fetch_store(), larder_fetch_fail() or larder_fetch_cancel();
 *     }
 */
struct larder_fetch_state {
    /**
     * The innermost fetch, in any cache, whose computation cannot go on while this caller waits.
     * NULL if there is none. A caller does not wait for a holder that is less deeply nested than
     * itself, so keys may nest in any order.
     *
     * Each step follows these links, so every state on the way must still be allocated. They may
     * be other threads', and may be relinked between steps. Those that have ended are skipped.
     */
    const struct larder_fetch_state *outer;
    /**
     * The caller is a task of an event loop, and its thread runs other tasks while it sleeps.
     * Such a task may need any thread in order to finish, so only other tasks wait for it.
     */
    bool cooperative;
    uint64_t pause_us; /**< Set with LARDER_EXISTS: the microseconds until the next step. */

    /** The library's own. */
    struct larder_fetch_progress {
        uint64_t key_hash, token, watched, waited_us, read_at, read_version;
        uint32_t depth, setbacks;
        int32_t pid;
        bool computing, rejected;
    } internal;
    uint64_t reserve[4];
};

/**
 * Reads a key as larder_read() does or, if it is missing, decides whether the caller computes it
 * or waits. It never waits for a computation itself. Give each step of a fetch the same key.
 *
 * @param options  May be NULL.
 *
 * @retval LARDER_OK            The value is in buf. item->stale tells if it has expired.
 * @retval LARDER_EXISTS        Sleep for state->pause_us, and step again.
 * @retval LARDER_SHORT_BUFFER  Step again with a buffer of item->length bytes.
 * @retval LARDER_MISS          Compute the value, and then end the fetch with one of the three
 *                              calls below. A cache that is too full or busy for a lease gives this
 *                              too, never LARDER_FULL or LARDER_BUSY, and will store nothing.
 */
enum larder_status larder_fetch_step(struct larder *cache, const void *key, size_t key_len,
                                     void *buf, size_t buf_size,
                                     const struct larder_lease_options *options,
                                     struct larder_fetch_state *state, struct larder_item *item);

/**
 * Ends a fetch with its result. Whatever the status, the fetch has ended. If the result is refused,
 * as by LARDER_TOO_BIG or LARDER_FULL, that is a failure as in larder_fetch_fail().
 *
 * @param options  As for larder_put(), whose `when` and `token` are ignored. May be NULL.
 *
 * @retval LARDER_OK       Stored.
 * @retval LARDER_EXISTS   Not stored, as another value got there first. Read the key to get it.
 * @retval LARDER_CHANGED  Not stored, as the lease was broken or never had. The key has no value.
 */
enum larder_status larder_fetch_store(struct larder *cache, const void *key, size_t key_len,
                                      const void *value, size_t value_len,
                                      const struct larder_put_options *options,
                                      struct larder_fetch_state *state);

/**
 * Ends a fetch whose computation failed, so that those who wait for it compute side by side.
 *
 * It does nothing to a fetch that is not computing, so a cleanup path may always call it. In a
 * child that was forked during the computation, it leaves the parent's lease alone.
 */
void larder_fetch_fail(struct larder *cache, const void *key, size_t key_len,
                       struct larder_fetch_state *state);

/** As larder_fetch_fail(), for a computation that was only interrupted: one waiter takes over. */
void larder_fetch_cancel(struct larder *cache, const void *key, size_t key_len,
                         struct larder_fetch_state *state);

/**
 * Says that the caller cannot use what the last step found, with LARDER_OK or LARDER_WRONG_TYPE.
 * Further steps treat that very item as missing, and put the lease in its place. They still give
 * an item that has been written or moved since, and they give no stale value.
 */
void larder_fetch_reject(struct larder_fetch_state *state);

/* ---- With a token -------------------------------------------------------------------------- */

/**
 * Reads a key as larder_read() does or, if it is missing, waits for its value or its lease.
 *
 * It knows of the larder_fetch() calls that the thread is inside, but not of tokens that the thread
 * holds. To nest keys in no fixed order, use one of the forms above. It is no lock: several callers
 * may be computing at once, as the top of this file describes.
 *
 * @param options  May be NULL.
 *
 * @retval LARDER_OK      The value is in buf. item->stale tells if it has expired.
 * @retval LARDER_MISS    The caller holds the lease item->token. End it with larder_put() and
 *                        LARDER_IF_LEASED, or with larder_release().
 * @retval LARDER_EXISTS  Another caller holds it, and no_wait was asked. Counts as no miss.
 */
enum larder_status larder_lease(struct larder *cache, const void *key, size_t key_len, void *buf,
                                size_t buf_size, const struct larder_lease_options *options,
                                struct larder_item *item);

/**
 * Gives up a lease with no value, so that a waiter takes over at once.
 *
 * @retval LARDER_CHANGED  The lease had ended already, or has passed to another caller.
 */
enum larder_status larder_release(struct larder *cache, const void *key, size_t key_len,
                                  uint64_t token);

/* ---- Invalidating -------------------------------------------------------------------------- */

/**
 * As larder_scan(), but also gives keys that have only a lease, or only an expired value that a
 * lease could serve as stale. Use it to delete keys by a pattern, so that no computation that began
 * before can store its result afterwards. A key that goes from lease to value during the scan
 * appears exactly once.
 *
 * @param item    Is all zero for such a key. May be NULL.
 * @param leased  Receives whether it is such a key. May be NULL.
 */
enum larder_status larder_scan_with_leases(struct larder *cache, uint64_t *cursor, void *key,
                                           size_t *key_len, struct larder_item *item, bool *leased);

#endif
