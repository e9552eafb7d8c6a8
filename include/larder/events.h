/* Notifications of expirations and evictions. Include <larder.h>, not this file. */
#ifndef LARDER_EVENTS_H
#define LARDER_EVENTS_H

/**
 * A cache that was created with events_size records each expiration and eviction in a ring. Every
 * subscriber gets each event once, in the same order as other subscribers, or is told that it has
 * lost some. Writers never wait for a subscriber.
 *
 * A read-only handle cannot ask to be woken, so its subscriber looks every 20 ms while idle.
 *
 * Deleting, overwriting and clearing record no event, and neither does the end of a lease.
 */
struct larder_subscription;

/** What an event reports. The numbers are fixed. */
enum larder_event_kind {
    LARDER_EVENT_EXPIRED = 1,
    LARDER_EVENT_EVICTED = 2,
    /**
     * Events were missed: the ring overwrote them before they were read, or a writer was killed or
     * stopped while it recorded one.
     */
    LARDER_EVENT_LOST = 3,
    /**
     * The cache has been replaced since the cursor was issued, and the old one's items and unread
     * events are gone. The new cache's events follow, from its first.
     */
    LARDER_EVENT_RESET = 4,
};

/** The result of larder_next_event(). */
struct larder_event {
    enum larder_event_kind kind;
    enum larder_type type; /**< What the key held. */
    uint64_t cursor;       /**< Subscribe with this to resume after this event. Below 2^53. */
    const void *key;       /**< Valid until the next call on the subscription. */
    size_t key_len;
    uint64_t time_ms; /**< When the key expired or was evicted, since 1970. */
    /** For LARDER_EVENT_LOST: how many were missed. It may overcount if writers raced for a key. */
    uint64_t lost;
    uint64_t reserve[4];
};

/** A cursor before the first event that the cache ever had. */
#define LARDER_CURSOR_FIRST UINT64_C(1)

/** The options of larder_subscribe(). */
struct larder_subscribe_options {
    uint64_t cursor; /**< Resume after this event. 0 starts from now. */
    bool passive;    /**< Do not remove expired keys. A read-only handle implies it. */
    uint64_t reserve[4];
};

/**
 * Starts a subscription, for one thread at a time. End it before closing the handle.
 *
 * Expiry is lazy: an expired key is removed, and its event recorded, only when a call or the
 * cleaner finds it. To report expirations on time, a subscriber that is not passive removes keys as
 * they expire, while it is inside larder_next_event(). That leaves larder_lease() no stale value to
 * give.
 *
 * @param options  NULL is all zero.
 *
 * @retval LARDER_INVALID    The cache has no event ring.
 * @retval LARDER_NO_MEMORY  The heap is exhausted.
 */
enum larder_status larder_subscribe(struct larder *cache,
                                    const struct larder_subscribe_options *options,
                                    struct larder_subscription **subscription);

/**
 * Gives the next event. The subscription remains usable after any status.
 *
 * An event that a stopped or killed writer left unfinished holds up those behind it for at most
 * LARDER_BUSY_MS, and is then reported as lost.
 *
 * @param timeout_ms  How long to wait for one. 0 does not wait, and UINT64_MAX has no limit. A
 *                    signal does not end the wait.
 *
 * @retval LARDER_MISS       The timeout passed with no event.
 * @retval LARDER_NO_CACHE   The cache has been removed, and the handle does not create one.
 * @retval LARDER_INVALID    The cache has been replaced by one with no event ring.
 * @retval LARDER_NO_MEMORY  The heap is exhausted.
 */
enum larder_status larder_next_event(struct larder_subscription *subscription, uint64_t timeout_ms,
                                     struct larder_event *event);

/** As larder_next_event(), but never waits. With LARDER_MISS it sets `wait`: see larder/waits.h. */
enum larder_status larder_event_step(struct larder_subscription *subscription,
                                     struct larder_wait *wait, struct larder_event *event);

/** The cursor after the last event given, or where the subscription began. */
uint64_t larder_subscription_cursor(const struct larder_subscription *subscription);

/** Frees a subscription. NULL is ignored. */
void larder_unsubscribe(struct larder_subscription *subscription);

#endif
