/*
 * A near cache: copies of a server's keys, which a follower drops as they change there.
 * Include <larder.h>, not this file.
 *
 * Workers use the first section. `larder follow` is the follower for Redis and Valkey, and the
 * last section is for writing another.
 *
 * A followed cache serves only while its link is up, which is for bound_ms after each ping that
 * the server has answered. At any other time, every call finds every key absent, whatever its type
 * and whoever stored it. The cache is emptied in the step that brings the link up again.
 */
#ifndef LARDER_LINK_H
#define LARDER_LINK_H

#define LARDER_BOUND_MS 1000        /**< How stale a value can be, by default. */
#define LARDER_BOUND_MS_MIN 20      /**< The least bound. */
#define LARDER_BOUND_MS_MAX 3600000 /**< The greatest. */
#define LARDER_PREFIXES_MAX 32      /**< How many prefixes can be followed. */
#define LARDER_PREFIX_MAX 127       /**< The longest prefix, in bytes. */
#define LARDER_UPSTREAM_MAX 255     /**< The longest name of a server. */

/* ---- Reading through ----------------------------------------------------------------------- */

/** The right to cache what is next read upstream. */
struct larder_ticket {
    uint64_t token; /**< The key's lease, or 0 if the value must not be cached. */
    uint64_t taken; /**< By larder_link_clock(). */
    uint64_t reserve[2];
};

/**
 * Gets the local copy of a server's key, as larder_get() does. It never waits.
 *
 * After any status but LARDER_OK and LARDER_SHORT_BUFFER, read the key upstream. If ticket->token
 * is not 0, read its remaining lifetime too, and call larder_near_fill(). The token is 0 if nobody
 * follows the cache, the link is down, the key is not under a followed prefix of that database,
 * another worker is reading it through, or its lease cannot be stored.
 *
 * @param database  The number of the server's database that the caller reads.
 *
 * @retval LARDER_MISS          There is no copy that may be served.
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
 * @retval LARDER_MISS     There was nothing to cache.
 * @retval LARDER_CHANGED  The ticket was void, or the key was invalidated or the link lost since.
 */
enum larder_status larder_near_fill(struct larder *cache, const void *key, size_t key_len,
                                    const void *value, size_t value_len, int64_t pttl,
                                    const struct larder_ticket *ticket);

/**
 * Drops the copy of a key that has changed upstream, and voids any ticket for it. A worker calls
 * this after its own write, even one that timed out, so that it then reads that write.
 *
 * It gives LARDER_OK also if there was no copy, and does nothing unless the cache is followed.
 * Rather than give LARDER_BUSY, it empties the cache.
 */
enum larder_status larder_invalidate(struct larder *cache, const void *key, size_t key_len);

/* ---- The state of the link ----------------------------------------------------------------- */

/** The numbers are fixed. */
enum larder_link_state {
    LARDER_LINK_NONE = 0, /**< An ordinary cache. */
    LARDER_LINK_DOWN = 1,
    LARDER_LINK_UP = 2,
};

/** What a cache follows. */
struct larder_upstream {
    char name[LARDER_UPSTREAM_MAX + 1]; /**< For people. Put no password in it. */
    uint32_t database;
    uint32_t prefix_count; /**< 0 follows every key. */
    char prefixes[LARDER_PREFIXES_MAX][LARDER_PREFIX_MAX + 1];
    uint64_t bound_ms; /**< 0 is LARDER_BOUND_MS. */
    uint64_t reserve[6];
};

struct larder_link {
    enum larder_link_state state;
    int32_t follower; /**< The id of its process, stopped or not, or 0 if there is none. */
    struct larder_upstream upstream; /**< All zero for an ordinary cache. */
    uint64_t reserve[4];
};

/** Describes the link. Disturbs nothing. */
enum larder_status larder_link(struct larder *cache, struct larder_link *link);

/* ---- Following ----------------------------------------------------------------------------- */

/**
 * Makes this handle the cache's one follower, with the link down. It stays that until it is
 * closed or its process dies; a forked child is not. The cache stays followed after that, and so
 * serves nothing, until another follower comes or larder_unfollow() is called.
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
 * Vouches that every change made upstream before a ping was sent has been invalidated. The link is
 * then up until bound_ms after that moment. If it was down, the cache is emptied first.
 *
 * @param sent  larder_link_clock() from just before the ping was sent.
 *
 * @retval LARDER_MISS     That time is over already. Nothing changed.
 * @retval LARDER_CHANGED  This handle is not the follower, as when the cache has been replaced.
 *                         Call larder_follow() again.
 * @retval LARDER_INVALID  sent is still to come.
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
 * Ends following for good: the cache becomes an empty, ordinary one.
 *
 * @retval LARDER_MISS    It was not followed. Nothing changed.
 * @retval LARDER_EXISTS  Another handle is still its follower. Sets the last error.
 */
enum larder_status larder_unfollow(struct larder *cache);

#endif
