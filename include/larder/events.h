/* Hearing of expirations and evictions. Include <larder.h>, not this file. */
#ifndef LARDER_EVENTS_H
#define LARDER_EVENTS_H

/**
 * A cache that was created with events_size records each expiration and eviction in a ring. Every
 * subscriber gets each event once and in one order, or is told that it has lost some. Writers know
 * nothing of subscribers, and never wait for one.
 *
 * Deleting, overwriting and clearing are no events, and neither is the end of a lease.
 */
struct larder_subscription;

/** The numbers are fixed. */
enum larder_event_kind {
    LARDER_EVENT_EXPIRED = 1,
    LARDER_EVENT_EVICTED = 2,
    /** The ring has moved on, or a writer was killed or stopped while it recorded an event. */
    LARDER_EVENT_LOST = 3,
    /**
     * The cursor is another cache's: the name has a new cache, and the old one's items and unread
     * events are gone. The new one's events follow, from its first.
     */
    LARDER_EVENT_RESET = 4,
};

struct larder_event {
    enum larder_event_kind kind;
    enum larder_type type; /**< What the key held. */
    uint64_t cursor;       /**< Subscribe with this to go on after this event. Below 2^53. */
    const void *key;       /**< Valid until the next call on the subscription. */
    size_t key_len;
    uint64_t time_ms; /**< The deadline, or the time of the eviction, since 1970. */
    uint64_t lost; /**< How many events are missing. Writers that raced for a key may add some. */
    uint64_t reserve[4];
};

/** A cursor before the first event that the cache ever had. */
#define LARDER_CURSOR_FIRST UINT64_C(1)

struct larder_subscribe_options {
    uint64_t cursor; /**< Where to go on from. 0 is now. */
    bool passive;    /**< Remove no keys. A read-only handle implies it. */
    uint64_t reserve[4];
};

/**
 * Starts a subscription, for one thread at a time. End it before closing the handle.
 *
 * An expired key is otherwise removed only when something meets it. So unless it is passive, a
 * subscriber removes keys as they fall due, while it is inside larder_next_event(). That leaves
 * larder_lease() no stale value to give.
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
 * Gives the next event. The subscription can go on after any status.
 *
 * An event that a stopped or killed writer left unfinished holds up those behind it for at most
 * LARDER_BUSY_MS, and is then reported as lost.
 *
 * @param timeout_ms  How long to wait for one. 0 does not wait, and UINT64_MAX has no limit. A
 *                    signal does not end the wait.
 *
 * @retval LARDER_MISS       None came in that time.
 * @retval LARDER_NO_CACHE   The cache has been removed, and the handle does not create one.
 * @retval LARDER_INVALID    It has been replaced by one with no event ring.
 * @retval LARDER_NO_MEMORY  The heap is exhausted.
 */
enum larder_status larder_next_event(struct larder_subscription *subscription, uint64_t timeout_ms,
                                     struct larder_event *event);

/** The cursor after the last event given, or where the subscription began. */
uint64_t larder_subscription_cursor(const struct larder_subscription *subscription);

/** Frees a subscription. NULL is ignored. */
void larder_unsubscribe(struct larder_subscription *subscription);

#endif
