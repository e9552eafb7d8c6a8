/*
 * Locks and rate limits. Include <larder.h>, not this file.
 *
 * A lock is not a key: it has a name of its own, and is never evicted, cleared, scanned or dumped.
 * It belongs to the process that took it, and is not re-entrant. It is free again once that process
 * releases it, dies or closes the handle, or once its lifetime is over. Removing or replacing the
 * cache loses every lock. If the file is only unlinked, a holder learns that within a second.
 *
 * Locks take at most a sixteenth of the cache, and at most 4 MiB. That allows about 300 held at
 * once in a cache of 1 MiB, and 20,000 in one of 64 MiB. A few can be taken even in a cache that is
 * full and may evict nothing.
 */
#ifndef LARDER_LOCKS_H
#define LARDER_LOCKS_H

/** The options of larder_lock(). */
struct larder_lock_options {
    uint64_t ttl_ms;     /**< The lock's lifetime. With 0, it lasts as long as its holder. */
    uint64_t timeout_ms; /**< How long to wait for it. 0 does not wait; UINT64_MAX has no limit. */
    struct larder_wait *wait; /**< If given, the call does not wait: see larder/waits.h. */
    uint64_t reserve[3];
};

/**
 * Takes a lock.
 *
 * @param options  NULL is all zero.
 * @param fence    Receives a number below 2^63, which the other calls need. May be NULL. It is
 *                 greater than that of every earlier holder of the name, so a store that remembers
 *                 the greatest can refuse a holder that was stopped past its lifetime. It rises
 *                 across a removal, a replacement and a reboot too, unless the system's date is
 *                 set back meanwhile.
 *
 * @retval LARDER_EXISTS  It is held, perhaps by this process, and the timeout has passed.
 * @retval LARDER_FULL    Too many locks are held.
 */
enum larder_status larder_lock(struct larder *cache, const void *name, size_t name_len,
                               const struct larder_lock_options *options, uint64_t *fence);

/**
 * Releases a lock. Any thread of the holder may do so, but not a forked child. Works in a full
 * cache.
 *
 * @retval LARDER_NOT_HELD  This process does not hold the lock with that fence: it was released,
 *                          its lifetime is over, or the cache was removed.
 */
enum larder_status larder_unlock(struct larder *cache, const void *name, size_t name_len,
                                 uint64_t fence);

/**
 * Gives a lock a new lifetime from now, or none if ttl_ms is 0. It fails as larder_unlock() does.
 *
 * @param add  Add ttl_ms to the time that it has left instead. A lock with no lifetime keeps none.
 */
enum larder_status larder_extend_lock(struct larder *cache, const void *name, size_t name_len,
                                      uint64_t fence, uint64_t ttl_ms, bool add);

/** Who holds a lock. */
struct larder_holder {
    uint64_t fence;
    uint64_t ttl_ms; /**< The time left, rounded up, or 0 if it has no lifetime. */
    int32_t pid;     /**< As the holder's own container numbers it. */
    bool own;        /**< The holder is this process. */
    uint64_t reserve[2];
};

/**
 * Describes a lock's holder. Only inspects.
 *
 * @retval LARDER_MISS  The lock is free.
 */
enum larder_status larder_lock_holder(struct larder *cache, const void *name, size_t name_len,
                                      struct larder_holder *holder);

/** The result of larder_rate_limit(). */
struct larder_verdict {
    bool allowed;
    uint64_t remaining; /**< How much more would be allowed now. */
    /** If refused: when the same cost will be allowed, or UINT64_MAX if it is over the limit. */
    uint64_t retry_after_ms;
    uint64_t refill_ms; /**< When `remaining` next rises, or 0 if nothing is counted. */
    uint64_t reserve[2];
};

/**
 * Counts a request, unless that would make over `limit` within the last period_ms. The window
 * slides, so no stretch of that length ever allows more. A refused request is not counted.
 *
 * The counts are a string of at most 1,048 bytes under the key, with LARDER_FLAGS_RATE. It expires
 * a period after the last request allowed, and may be evicted or deleted as any key. Give each
 * limit its own key. With a limit over 64, a request may stay counted for 1/64 of a period too
 * long.
 *
 * @param cost  How many requests this counts as. 0 only asks whether one would be allowed.
 *
 * @retval LARDER_OK          The verdict is set, whether or not the request is allowed.
 * @retval LARDER_INVALID     The period is 0.
 * @retval LARDER_WRONG_TYPE  The key holds something else.
 */
enum larder_status larder_rate_limit(struct larder *cache, const void *key, size_t key_len,
                                     uint64_t limit, uint64_t period_ms, uint64_t cost,
                                     struct larder_verdict *verdict);

#endif
