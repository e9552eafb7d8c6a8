/*
 * Leases, so that only one caller computes a missing key. Include <larder.h>, not this file.
 *
 * The first caller to miss a key takes its lease and computes the value, while others wait for that
 * key alone. To every other call a leased key is absent. A lease is never evicted.
 *
 * Waiters are never stuck behind a holder:
 *
 * - One waiter takes over if the holder gives up, if its process dies, or if its lease runs out.
 * - All waiters stop waiting and compute in parallel if a computation fails or its result cannot be
 *   stored, or once they have seen two computations end with no value. Callers who come later wait
 *   as usual.
 * - A caller computes at once where waiting could deadlock. See larder_fetch_state.
 *
 * The first result to arrive is stored, even from a holder whose lease ran out or was taken over,
 * unless the lease has been broken since that computation began. Any write or delete of the key
 * breaks it, as does clearing or replacing the cache. A lease that nobody holds may also be dropped
 * to free its space, which breaks it too: after at least four times lease_ms if it ran out, and at
 * any time if its holder gave up or died.
 *
 * larder_fetch() does all of this. larder_fetch_step() is the same for a caller that must do its
 * own sleeping, and larder_lease() for one that keeps only a token.
 */
#ifndef LARDER_LEASES_H
#define LARDER_LEASES_H

#define LARDER_LEASE_MS 30000 /**< How long a lease lasts by default. */

/** How long to hold a lease, and what to do while another caller holds it. */
struct larder_lease_options {
    uint64_t lease_ms; /**< After this long, another caller takes over. 0 is LARDER_LEASE_MS. */
    /**
     * While another caller computes, accept a value that expired at most this long ago, if the
     * cache still holds it. 0 accepts none.
     */
    uint64_t stale_ms;
    bool no_wait; /**< Never wait or compute beside another holder: give LARDER_EXISTS. */
    /** Give LARDER_EXISTS after waiting this long. 0 has no limit. A step ignores it. */
    uint64_t timeout_ms;
    uint64_t reserve[3];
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
 * which is not stored. The same happens when the cache is too full or busy to store it. A fetch of
 * the same key from inside compute computes at once. A thread that exits or is cancelled inside
 * compute gives up its lease.
 *
 * @param options  May be NULL.
 *
 * @retval LARDER_OK            The value is in buf, whether it was found or computed.
 * @retval LARDER_SHORT_BUFFER  The cached or computed value needs *value_len bytes.
 * @retval LARDER_EXISTS        Another caller is computing the value, and no_wait was set or the
 *                              timeout has passed.
 * @return Otherwise the status that compute returned, or a failure of larder_lease().
 */
enum larder_status larder_fetch(struct larder *cache, const void *key, size_t key_len, void *buf,
                                size_t buf_size, size_t *value_len, larder_compute_fn *compute,
                                void *arg, uint64_t ttl_ms,
                                const struct larder_lease_options *options);

/* ---- Step by step -------------------------------------------------------------------------- */

/**
 * One fetch of one key, from its first step to its end. Zero it, and set the first two fields. It
 * owns nothing, so a caller that is only waiting may abandon it without cleanup.
 *
 *     struct larder_fetch_state state = {.outer = current};
 *     while ((status = larder_fetch_step(cache, ..., &state, &item)) == LARDER_EXISTS)
 *         larder_sleep(cache, &state.wait, UINT64_MAX);
 *     if (status == LARDER_MISS) {
 *         compute, with current = &state;
 *         larder_fetch_store(), larder_fetch_fail() or larder_fetch_cancel();
 *     }
 */
struct larder_fetch_state {
    /**
     * The innermost fetch, in any cache, whose computation is blocked while this caller waits, or
     * NULL. It prevents deadlock when computations fetch each other's keys: rather than wait for a
     * holder that is less deeply nested than itself, a caller computes the value too.
     *
     * Each step follows these links, so every state in the chain must still be allocated. The
     * states may belong to other threads, and may be relinked between steps. Those that have ended
     * are skipped.
     */
    const struct larder_fetch_state *outer;
    /**
     * The caller is a task of an event loop, and its thread runs other tasks while it sleeps. A
     * caller that blocks its thread could keep such a task from finishing, so only other
     * cooperative callers wait for its lease.
     */
    bool cooperative;
    struct larder_wait wait; /**< Set with LARDER_EXISTS: see larder/waits.h. */

    /** Private to the library. */
    struct larder_fetch_progress {
        uint64_t key_hash, token, watched, read_at, read_version;
        uint32_t depth, setbacks;
        int32_t pid;
        bool computing, rejected, waited;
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
 * @retval LARDER_EXISTS        No value yet: another caller is computing it. Sleep on
 *                              state->wait, and step again.
 * @retval LARDER_SHORT_BUFFER  Step again with a buffer of item->length bytes.
 * @retval LARDER_MISS          It is this caller's turn to compute, and others may be waiting. It
 *                              must end the fetch with larder_fetch_store(), larder_fetch_fail() or
 *                              larder_fetch_cancel(). A cache that is too full or busy to store a
 *                              lease also gives this, not LARDER_FULL or LARDER_BUSY, and the
 *                              result will then not be stored.
 * @retval LARDER_INVALID       The state's last step gave LARDER_MISS, and it has not been ended.
 */
enum larder_status larder_fetch_step(struct larder *cache, const void *key, size_t key_len,
                                     void *buf, size_t buf_size,
                                     const struct larder_lease_options *options,
                                     struct larder_fetch_state *state, struct larder_item *item);

/**
 * Stores a fetch's result, and ends the fetch whatever the status. If the cache refuses the result,
 * as with LARDER_TOO_BIG or LARDER_FULL, waiters are released as by larder_fetch_fail().
 *
 * @param options  As for larder_put(), whose `when` and `token` are ignored. May be NULL.
 *
 * @retval LARDER_OK       Stored.
 * @retval LARDER_EXISTS   Not stored, as another value got there first. Read the key to get it.
 * @retval LARDER_CHANGED  Not stored, as the lease was broken or never granted. The key has no
 *                         value.
 */
enum larder_status larder_fetch_store(struct larder *cache, const void *key, size_t key_len,
                                      const void *value, size_t value_len,
                                      const struct larder_put_options *options,
                                      struct larder_fetch_state *state);

/**
 * Ends a fetch whose computation failed, so that all its waiters compute in parallel.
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
 * Rejects the item that the last step found (with LARDER_OK or LARDER_WRONG_TYPE), as when the
 * caller cannot decode it. Further steps treat that item as missing, and replace it with a lease.
 * They return the key's value again if it has been rewritten, or moved in memory, since. They never
 * return a stale value.
 */
void larder_fetch_reject(struct larder_fetch_state *state);

/* ---- With a token -------------------------------------------------------------------------- */

/**
 * Reads a key as larder_read() does or, if it is missing, waits for its value or its lease.
 *
 * It avoids deadlock with the larder_fetch() calls that the thread is inside, but does not know
 * which tokens the thread holds. To nest keys in no fixed order, use larder_fetch() or
 * larder_fetch_step(). A lease is not a lock: several callers may be computing at once, as the top
 * of this file describes.
 *
 * @param options  May be NULL.
 *
 * @retval LARDER_OK      The value is in buf. item->stale tells if it has expired.
 * @retval LARDER_MISS    The key has no value, and the caller now holds its lease, item->token.
 *                        Others wait until it calls larder_put() with LARDER_IF_LEASED, or
 *                        larder_release(). The token is 0 inside a larder_fetch() of the same key,
 *                        which keeps the lease.
 * @retval LARDER_EXISTS  The key has no value, another caller holds its lease, and no_wait was set
 *                        or the timeout has passed. This is not counted as a miss.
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
 * @param item    Is all zero for a key that has no live value. May be NULL.
 * @param leased  Receives true for a key that has no live value. May be NULL.
 */
enum larder_status larder_scan_with_leases(struct larder *cache, uint64_t *cursor, void *key,
                                           size_t *key_len, struct larder_item *item, bool *leased);

/**
 * Breaks a key's lease, whoever holds it, so that no computation that has begun can store its
 * result. Unlike larder_del(), it never removes a live value.
 *
 * @retval LARDER_OK      The lease is broken.
 * @retval LARDER_EXISTS  The key has a value, which may be a result that has just arrived.
 * @retval LARDER_MISS    The key has neither a lease nor a value.
 */
enum larder_status larder_break_lease(struct larder *cache, const void *key, size_t key_len);

#endif
