/*
 * A near cache holds local copies of a server's keys. One process, the follower, listens for
 * changes on the server and drops the copies that they outdate. Include <larder.h>, not this file.
 *
 * Workers use the first section. `larder follow` is the follower for Redis and Valkey, and the
 * last section is for writing another.
 *
 * The link is the follower's guarantee that the copies are current. Each ping that the server
 * answers keeps it up for bound_ms. While the link is down, every call finds every key absent,
 * whatever its type and whoever stored it. The cache is emptied as the link comes up again.
 */
#ifndef LARDER_LINK_H
#define LARDER_LINK_H

#define LARDER_BOUND_MS 1000        /**< How stale a value can be, by default. */
#define LARDER_BOUND_MS_MIN 20      /**< The least bound. */
#define LARDER_BOUND_MS_MAX 3600000 /**< The greatest bound. */
#define LARDER_PREFIXES_MAX 32      /**< How many prefixes can be followed. */
#define LARDER_PREFIX_MAX 127       /**< The longest prefix, in bytes. */
#define LARDER_UPSTREAM_MAX 255     /**< The longest name of a server. */

/* ---- Reading through ----------------------------------------------------------------------- */

/** Permission to cache the value that the caller is about to read from the server (upstream). */
struct larder_ticket {
    uint64_t token; /**< The key's lease, or 0 if the value must not be cached. */
    uint64_t taken; /**< When it was issued, by larder_link_clock(). */
    uint64_t reserve[2];
};

/**
 * Gets the local copy of a server's key, as larder_get() does. It never waits.
 *
 * After any status but LARDER_OK and LARDER_SHORT_BUFFER, read the key upstream. If ticket->token
 * is not 0, read its remaining lifetime too, and call larder_near_fill(). The token is 0 if nobody
 * follows the cache, the link is down, the key is not under a followed prefix of that database,
 * another worker holds a ticket for the key, or its lease cannot be stored.
 *
 * @param database  The number of the server's database that the caller reads.
 *
 * @retval LARDER_MISS          There is no copy that may be served. The caller may now hold a
 *                              ticket, which it must end with larder_near_fill().
 * @retval LARDER_SHORT_BUFFER  *value_len is the size needed.
 */
enum larder_status larder_near_get(struct larder *cache, uint32_t database, const void *key,
                                   size_t key_len, void *buf, size_t buf_size, size_t *value_len,
                                   struct larder_ticket *ticket);

/**
 * Caches a value that was read upstream after the ticket was given, and ends the ticket whatever
 * the status. A failure costs only a later miss.
 *
 * @param value  NULL if the server has none, or did not answer.
 * @param pttl   As Redis's PTTL answers: the milliseconds left, -1 for no expiry, or -2 for no
 *               key. It is counted from the ticket, so the copy never outlives the original.
 *
 * @retval LARDER_MISS     Nothing was cached: value was NULL, or pttl says that it has gone.
 * @retval LARDER_CHANGED  Nothing was cached: the ticket's token was 0, or the key has been
 *                         invalidated or the link lost since the ticket was issued.
 */
enum larder_status larder_near_fill(struct larder *cache, const void *key, size_t key_len,
                                    const void *value, size_t value_len, int64_t pttl,
                                    const struct larder_ticket *ticket);

/**
 * Drops the copy of a key that has changed upstream, and cancels any ticket for it. A worker calls
 * this after its own write, even one that timed out, so that its next read sees that write.
 *
 * It gives LARDER_OK also if there was no copy, and does nothing unless the cache is followed. If
 * it cannot remove the key, as when stopped writers block it, it empties the cache rather than
 * leave a stale copy.
 */
enum larder_status larder_invalidate(struct larder *cache, const void *key, size_t key_len);

/* ---- The state of the link ----------------------------------------------------------------- */

/** Whether a cache is followed, and may serve its copies. The numbers are fixed. */
enum larder_link_state {
    LARDER_LINK_NONE = 0, /**< An ordinary cache. */
    LARDER_LINK_DOWN = 1,
    LARDER_LINK_UP = 2,
};

/** What a cache follows. */
struct larder_upstream {
    char name[LARDER_UPSTREAM_MAX + 1]; /**< For display. Put no password in it. */
    uint32_t database;
    uint32_t prefix_count; /**< 0 follows every key. */
    char prefixes[LARDER_PREFIXES_MAX][LARDER_PREFIX_MAX + 1];
    uint64_t bound_ms; /**< How stale a value can be. 0 is LARDER_BOUND_MS. */
    uint64_t reserve[6];
};

/** The result of larder_link(). */
struct larder_link {
    enum larder_link_state state;
    int32_t follower; /**< Its process id, even if it is stopped, or 0 if there is none. */
    struct larder_upstream upstream; /**< All zero for an ordinary cache. */
    uint64_t reserve[4];
};

/** Describes the link. Only inspects. */
enum larder_status larder_link(struct larder *cache, struct larder_link *link);

/* ---- Following ----------------------------------------------------------------------------- */

/**
 * Makes this handle the cache's one follower, with the link down. It remains the follower until it
 * is closed or its process dies. A forked child does not inherit the role. The cache stays followed
 * after that, and so serves nothing, until another follower comes or larder_unfollow() is called.
 *
 * The follower makes the calls of this section from one thread. It subscribes to the server's
 * changes, passes each to larder_invalidate(), and pings several times per bound_ms.
 *
 * @retval LARDER_EXISTS   There is another follower, which may be stopped. Sets the last error.
 * @retval LARDER_INVALID  A field is out of range, or a string has no terminator.
 */
enum larder_status larder_follow(struct larder *cache, const struct larder_upstream *upstream);

/** Microseconds since the machine booted, the same in every container. */
uint64_t larder_link_clock(void);

/**
 * The follower's heartbeat: it asserts that every change made upstream before a ping was sent has
 * been invalidated. The link is then up until bound_ms after the ping was sent. If it was down, the
 * cache is emptied first.
 *
 * @param sent  larder_link_clock() from just before the ping was sent.
 *
 * @retval LARDER_MISS     Too late: bound_ms has already passed since sent. Nothing changed.
 * @retval LARDER_CHANGED  This handle is not the follower, as when the cache has been replaced.
 *                         Call larder_follow() again.
 * @retval LARDER_INVALID  sent is in the future.
 */
enum larder_status larder_link_renew(struct larder *cache, uint64_t sent);

/**
 * Takes the link down at once. Call it whenever a change may have gone unreported, as when a
 * connection breaks, and before larder_link_renew() is next called.
 *
 * @retval LARDER_CHANGED  This handle is not the follower.
 */
enum larder_status larder_link_lost(struct larder *cache);

/**
 * Ends following permanently: the cache becomes an empty, ordinary one.
 *
 * @retval LARDER_MISS    It was not followed. Nothing changed.
 * @retval LARDER_EXISTS  Another handle is still its follower. Sets the last error.
 */
enum larder_status larder_unfollow(struct larder *cache);

#endif
