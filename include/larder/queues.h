/*
 * Blocking pops. Include <larder.h>, not this file.
 *
 * A queue is a list or a sorted set, and may be evicted as any key. Keep jobs that must not be lost
 * in a cache whose policy is noeviction or one of the volatile ones, and give their key no TTL.
 * If that cache fills up, pushes and rate limits are refused, but pops and locks still work.
 */
#ifndef LARDER_QUEUES_H
#define LARDER_QUEUES_H

/** Which members a blocking pop takes. The numbers are fixed. */
enum larder_pop {
    LARDER_POP_LEFT = 0,  /**< As larder_lpop(). */
    LARDER_POP_RIGHT = 1, /**< As larder_rpop(). */
    LARDER_POP_MIN = 2,   /**< As larder_zpopmin(). */
    LARDER_POP_MAX = 3,   /**< As larder_zpopmax(). */
};

/** The options of larder_bpop(). */
struct larder_pop_options {
    enum larder_pop from;
    uint64_t count;      /**< The most members to take. 0 means 1. */
    uint64_t timeout_ms; /**< How long to wait. 0 does not wait, and UINT64_MAX has no limit. */
    struct larder_wait *wait; /**< If given, the call does not wait: see larder/waits.h. */
    uint64_t reserve[3];
};

/**
 * Pops from the first of the keys that has members, and waits if none has. Each member goes to at
 * most one caller, and is lost only if that caller dies after its pop. Waiting creates a missing
 * cache, as a write does.
 *
 * @param keys     Each in a member's bytes and length.
 * @param options  NULL is all zero.
 * @param which    Receives the index of the key that was popped, or that failed. May be NULL.
 *
 * @retval LARDER_MISS        No key had members, and the timeout has passed.
 * @retval LARDER_WRONG_TYPE  A key that was tried holds another type.
 * @retval LARDER_INVALID     There are no keys.
 */
enum larder_status larder_bpop(struct larder *cache, const struct larder_member *keys, size_t count,
                               const struct larder_pop_options *options, size_t *which,
                               struct larder_members *popped);

/**
 * For a server that has one thread sleep on behalf of all its waiting clients. It asks to be told
 * when any of these keys becomes a list or a sorted set, and fills in `wait`. Look at the keys
 * next, and then call larder_sleep(). That sleep also ends for a key that another call names
 * meanwhile, so a client can join without waking the thread.
 */
enum larder_status larder_await_keys(struct larder *cache, const struct larder_member *keys,
                                     size_t count, struct larder_wait *wait);

#endif
