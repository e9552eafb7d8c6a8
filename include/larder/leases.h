/* One computation per missing key. Include <larder.h>, not this file. */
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
    bool no_wait; /**< Give LARDER_EXISTS rather than wait for another caller. */
    uint64_t reserve[4];
};

/**
 * Reads a key as larder_read() does or, if it is missing, takes the sole right to compute it.
 *
 * While another caller holds the lease, this waits for that key alone. It takes over if the
 * holder's process dies or its lease runs out. To every other call a leased key is absent, and
 * any write, delete or clear cancels the lease. A lease is never evicted.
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
 * @retval LARDER_CHANGED  The lease had ended already.
 */
enum larder_status larder_release(struct larder *cache, const void *key, size_t key_len,
                                  uint64_t token);

/**
 * Computes a value into buf, and sets *value_len. It may call larder, larder_fetch() included.
 * On any status but LARDER_OK, nothing is stored.
 */
typedef enum larder_status larder_compute_fn(void *arg, void *buf, size_t buf_size,
                                             size_t *value_len);

/**
 * Gets a value, or computes and stores it while other callers wait, as larder_lease() describes.
 *
 * A set or delete of the key during the computation wins: the caller still gets its own result,
 * which is not stored. So it does when the cache is too full or busy to store it. A fetch of the
 * same key from inside compute computes at once.
 *
 * @return LARDER_OK with the value in buf, or the failure of larder_lease() or of compute.
 */
enum larder_status larder_fetch(struct larder *cache, const void *key, size_t key_len, void *buf,
                                size_t buf_size, size_t *value_len, larder_compute_fn *compute,
                                void *arg, uint64_t ttl_ms,
                                const struct larder_lease_options *options);

#endif
