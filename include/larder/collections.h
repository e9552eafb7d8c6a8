/*
 * Hashes, lists, sets and sorted sets. Include <larder.h>, not this file.
 *
 * Each call has the meaning of the Redis command of its name. What holds for all of them:
 *
 * - A call on one key is atomic, however many members it reads or changes.
 * - An absent key is an empty collection, and a collection that loses its last member is removed.
 * - A collection expires and is evicted as a whole. A change keeps its TTL; a new one has none.
 *   larder_touch(), larder_del(), larder_ttl() and larder_peek() work on it as on any key.
 * - The limit on a value applies to the memory of the entire collection. A write that would exceed
 *   it gives LARDER_TOO_BIG. Members have no separate limit.
 * - Any call gives LARDER_WRONG_TYPE if the key holds another type, and may give LARDER_NO_MEMORY,
 *   as it may use the heap.
 * - A read counts as a hit if the key exists, whether or not the member does.
 * - A pointer that receives a number may be NULL, and is written only on LARDER_OK unless stated.
 * - An index counts from 0, or if negative from the end, where -1 is the last. A range of indexes
 *   includes both ends, and is clamped to the collection's length.
 */
#ifndef LARDER_COLLECTIONS_H
#define LARDER_COLLECTIONS_H

/** A member, given or received. A call ignores the fields that its type has no use for. */
struct larder_member {
    const void *bytes; /**< A hash's field, a list's element, or a member of either kind of set. */
    size_t length;
    const void *value; /**< The value of a hash's field. */
    size_t value_len;
    double score; /**< The score in a sorted set. */
    uint64_t reserve[1];
};

/**
 * Members that a call has copied to the heap. Zero it before its first use. Each call replaces its
 * contents and reuses its memory, so none of a call's arguments may point into it. A call that
 * fails leaves it empty. Each member's bytes and value end in a NUL, which their lengths do not
 * include.
 */
struct larder_members {
    struct larder_member *at;
    size_t count;
    void *storage; /**< This field and those below are private to the library. */
    size_t used, room, capacity;
    uint64_t reserve[2];
};

/** Frees the memory, and leaves the struct zeroed. */
void larder_members_free(struct larder_members *members);

/* ---- Hashes -------------------------------------------------------------------------------- */

/**
 * Sets fields to their values. If a field is given twice, its last value wins.
 *
 * @param added  Receives how many of the fields are new.
 */
enum larder_status larder_hset(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *fields, size_t count, uint64_t *added);

/**
 * Sets a field only if it is absent.
 *
 * @retval LARDER_EXISTS  The field has a value.
 */
enum larder_status larder_hsetnx(struct larder *cache, const void *key, size_t key_len,
                                 const void *field, size_t field_len, const void *value,
                                 size_t value_len);

/**
 * Copies a field's value into buf, as larder_get() does a key's.
 *
 * @retval LARDER_MISS          The key or the field is absent.
 * @retval LARDER_SHORT_BUFFER  *value_len is the size needed.
 */
enum larder_status larder_hget(struct larder *cache, const void *key, size_t key_len,
                               const void *field, size_t field_len, void *buf, size_t buf_size,
                               size_t *value_len);

/** Gives one member for each field asked, in order. An absent field has a NULL value. */
enum larder_status larder_hmget(struct larder *cache, const void *key, size_t key_len,
                                const struct larder_member *fields, size_t count,
                                struct larder_members *found);

/** Removes fields, and gives how many of them existed. */
enum larder_status larder_hdel(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *fields, size_t count, uint64_t *removed);

/** Gives LARDER_OK if the field has a value, else LARDER_MISS. */
enum larder_status larder_hexists(struct larder *cache, const void *key, size_t key_len,
                                  const void *field, size_t field_len);

/** Gives the number of fields, which is 0 for an absent key. */
enum larder_status larder_hlen(struct larder *cache, const void *key, size_t key_len,
                               uint64_t *length);

/**
 * Adds delta to a field's value in decimal text. An absent field counts as 0.
 *
 * @retval LARDER_NOT_INTEGER  The value is not a 64-bit integer as "%lld" writes it.
 * @retval LARDER_OVERFLOW     The result would not fit in 64 bits.
 */
enum larder_status larder_hincrby(struct larder *cache, const void *key, size_t key_len,
                                  const void *field, size_t field_len, int64_t delta,
                                  int64_t *result);

/**
 * Gives every field with its value, which also serves for HVALS. A small hash keeps the order in
 * which its fields were added. A large one gives them in no particular order.
 */
enum larder_status larder_hgetall(struct larder *cache, const void *key, size_t key_len,
                                  struct larder_members *fields);

/** As larder_hgetall(), without copying the values. */
enum larder_status larder_hkeys(struct larder *cache, const void *key, size_t key_len,
                                struct larder_members *fields);

/** Gives fields with their values, chosen as larder_srandmember() chooses. */
enum larder_status larder_hrandfield(struct larder *cache, const void *key, size_t key_len,
                                     int64_t count, struct larder_members *fields);

/* ---- Lists --------------------------------------------------------------------------------- */

/**
 * Adds each element in turn at the left end, which is index 0, or at the right end.
 *
 * @param length  Receives the list's new length.
 */
enum larder_status larder_lpush(struct larder *cache, const void *key, size_t key_len,
                                const struct larder_member *elements, size_t count,
                                uint64_t *length);
enum larder_status larder_rpush(struct larder *cache, const void *key, size_t key_len,
                                const struct larder_member *elements, size_t count,
                                uint64_t *length);

/**
 * Removes up to count elements from the left or the right end, and gives them outermost first.
 *
 * @retval LARDER_MISS  The key is absent.
 */
enum larder_status larder_lpop(struct larder *cache, const void *key, size_t key_len,
                               uint64_t count, struct larder_members *popped);
enum larder_status larder_rpop(struct larder *cache, const void *key, size_t key_len,
                               uint64_t count, struct larder_members *popped);

/** Gives the number of elements, which is 0 for an absent key. */
enum larder_status larder_llen(struct larder *cache, const void *key, size_t key_len,
                               uint64_t *length);

/**
 * Copies the element at an index into buf, as larder_get() does a value.
 *
 * @retval LARDER_MISS          There is no such element.
 * @retval LARDER_SHORT_BUFFER  *element_len is the size needed.
 */
enum larder_status larder_lindex(struct larder *cache, const void *key, size_t key_len,
                                 int64_t index, void *buf, size_t buf_size, size_t *element_len);

/**
 * Replaces the element at an index.
 *
 * @retval LARDER_MISS     The key is absent.
 * @retval LARDER_INVALID  The index is out of range.
 */
enum larder_status larder_lset(struct larder *cache, const void *key, size_t key_len, int64_t index,
                               const void *element, size_t element_len);

/** Gives the elements from start to stop. */
enum larder_status larder_lrange(struct larder *cache, const void *key, size_t key_len,
                                 int64_t start, int64_t stop, struct larder_members *elements);

/** Removes all but the elements from start to stop. */
enum larder_status larder_ltrim(struct larder *cache, const void *key, size_t key_len,
                                int64_t start, int64_t stop);

/**
 * Removes elements that equal `element`, and gives how many.
 *
 * @param count  If positive, removes up to count from the left. If negative, up to -count from the
 *               right. If 0, all of them.
 */
enum larder_status larder_lrem(struct larder *cache, const void *key, size_t key_len, int64_t count,
                               const void *element, size_t element_len, uint64_t *removed);

/**
 * Inserts an element before or after the first that equals pivot.
 *
 * @param length  Receives the list's length, also on LARDER_MISS: 0 says that the key is absent.
 *
 * @retval LARDER_MISS  The key is absent, or no element equals pivot. Nothing was inserted.
 */
enum larder_status larder_linsert(struct larder *cache, const void *key, size_t key_len, bool after,
                                  const void *pivot, size_t pivot_len, const void *element,
                                  size_t element_len, uint64_t *length);

/* ---- Sets ---------------------------------------------------------------------------------- */

/** Adds members, and gives how many are new. */
enum larder_status larder_sadd(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count, uint64_t *added);

/** Removes members, and gives how many of them existed. */
enum larder_status larder_srem(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count,
                               uint64_t *removed);

/** Gives LARDER_OK if the set has the member, else LARDER_MISS. */
enum larder_status larder_sismember(struct larder *cache, const void *key, size_t key_len,
                                    const void *member, size_t member_len);

/** Gives the number of members, which is 0 for an absent key. */
enum larder_status larder_scard(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *length);

/** Gives every member, in no particular order. */
enum larder_status larder_smembers(struct larder *cache, const void *key, size_t key_len,
                                   struct larder_members *members);

/** Removes up to count members, chosen at random, and gives them. */
enum larder_status larder_spop(struct larder *cache, const void *key, size_t key_len,
                               uint64_t count, struct larder_members *popped);

/**
 * Gives up to count different members, chosen at random. A negative count gives exactly -count,
 * which may repeat, unless the set is empty.
 *
 * @retval LARDER_TOO_BIG  The repeats would take more than LARDER_VALUE_MAX bytes of the heap.
 */
enum larder_status larder_srandmember(struct larder *cache, const void *key, size_t key_len,
                                      int64_t count, struct larder_members *members);

/**
 * Give the members that are in every set, in any set, or in the first and no other. Each key is
 * read atomically, but not all at the same instant.
 *
 * @param keys  The sets' keys, each in a member's bytes and length.
 */
enum larder_status larder_sinter(struct larder *cache, const struct larder_member *keys,
                                 size_t count, struct larder_members *members);
enum larder_status larder_sunion(struct larder *cache, const struct larder_member *keys,
                                 size_t count, struct larder_members *members);
enum larder_status larder_sdiff(struct larder *cache, const struct larder_member *keys,
                                size_t count, struct larder_members *members);

/* ---- Sorted sets --------------------------------------------------------------------------- */

/*
 * Members are in order of score, and of their bytes where scores are equal. A score may be
 * infinite, and -0 is stored as 0. NaN, as a score, a sum or a bound, gives LARDER_INVALID.
 */

/**
 * The flags of larder_zadd(). Combining NX with XX, GT or LT, or GT with LT, gives LARDER_INVALID.
 */
enum {
    LARDER_ZADD_NX = 1, /**< Only add members. */
    LARDER_ZADD_XX = 2, /**< Only change members' scores. */
    LARDER_ZADD_GT = 4, /**< Change a score only to a greater one. */
    LARDER_ZADD_LT = 8, /**< Change a score only to a lesser one. */
    LARDER_ZADD_CH = 16 /**< Count changed scores as well as new members. */
};

/** The scores from min to max. An open end excludes that bound. */
struct larder_scores {
    double min, max;
    bool min_open, max_open;
    uint64_t reserve[1];
};

/**
 * Adds each member in turn, or changes its score.
 *
 * @param flags  Any of LARDER_ZADD_*, or 0.
 * @param added  Receives how many members are new or, with LARDER_ZADD_CH, new or changed.
 */
enum larder_status larder_zadd(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count, unsigned flags,
                               uint64_t *added);

/**
 * Adds delta to a member's score. An absent member counts as 0. With flags, this is ZADD's INCR.
 *
 * @retval LARDER_MISS  The flags' condition was not met, so nothing changed. The member may exist.
 */
enum larder_status larder_zincrby(struct larder *cache, const void *key, size_t key_len,
                                  const void *member, size_t member_len, double delta,
                                  unsigned flags, double *score);

/** Gives a member's score, or LARDER_MISS. */
enum larder_status larder_zscore(struct larder *cache, const void *key, size_t key_len,
                                 const void *member, size_t member_len, double *score);

/** Removes members, and gives how many of them existed. */
enum larder_status larder_zrem(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count,
                               uint64_t *removed);

/** Gives the number of members, which is 0 for an absent key. */
enum larder_status larder_zcard(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *length);

/** Counts the members whose scores are in a range, without visiting them. */
enum larder_status larder_zcount(struct larder *cache, const void *key, size_t key_len,
                                 const struct larder_scores *scores, uint64_t *count);

/** Give a member's index from the lowest score or from the highest, or LARDER_MISS. */
enum larder_status larder_zrank(struct larder *cache, const void *key, size_t key_len,
                                const void *member, size_t member_len, uint64_t *rank);
enum larder_status larder_zrevrank(struct larder *cache, const void *key, size_t key_len,
                                   const void *member, size_t member_len, uint64_t *rank);

/** Give the members from start to stop with their scores, counting from the lowest or highest. */
enum larder_status larder_zrange(struct larder *cache, const void *key, size_t key_len,
                                 int64_t start, int64_t stop, struct larder_members *members);
enum larder_status larder_zrevrange(struct larder *cache, const void *key, size_t key_len,
                                    int64_t start, int64_t stop, struct larder_members *members);

/**
 * Give the members whose scores are in a range, lowest or highest first. For both, min is the lower
 * end.
 *
 * @param offset  How many to skip. If negative, all.
 * @param limit   The most to give. If negative, all.
 */
enum larder_status larder_zrangebyscore(struct larder *cache, const void *key, size_t key_len,
                                        const struct larder_scores *scores, int64_t offset,
                                        int64_t limit, struct larder_members *members);
enum larder_status larder_zrevrangebyscore(struct larder *cache, const void *key, size_t key_len,
                                           const struct larder_scores *scores, int64_t offset,
                                           int64_t limit, struct larder_members *members);

/** Remove the members from start to stop, or with scores in a range, and give how many. */
enum larder_status larder_zremrangebyrank(struct larder *cache, const void *key, size_t key_len,
                                          int64_t start, int64_t stop, uint64_t *removed);
enum larder_status larder_zremrangebyscore(struct larder *cache, const void *key, size_t key_len,
                                           const struct larder_scores *scores, uint64_t *removed);

/** The members from min to max, in the order of their bytes. A NULL end has no bound. */
struct larder_names {
    const void *min, *max;
    size_t min_len, max_len;
    bool min_open, max_open;
    uint64_t reserve[1];
};

/**
 * As the calls on a range of scores, for a sorted set whose members are in the order of their
 * bytes, as when all have one score. Otherwise, which members are in the range is unspecified.
 */
enum larder_status larder_zlexcount(struct larder *cache, const void *key, size_t key_len,
                                    const struct larder_names *names, uint64_t *count);
enum larder_status larder_zrangebylex(struct larder *cache, const void *key, size_t key_len,
                                      const struct larder_names *names, int64_t offset,
                                      int64_t limit, struct larder_members *members);
enum larder_status larder_zrevrangebylex(struct larder *cache, const void *key, size_t key_len,
                                         const struct larder_names *names, int64_t offset,
                                         int64_t limit, struct larder_members *members);
enum larder_status larder_zremrangebylex(struct larder *cache, const void *key, size_t key_len,
                                         const struct larder_names *names, uint64_t *removed);

/** Gives members with their scores, chosen as larder_srandmember() chooses. */
enum larder_status larder_zrandmember(struct larder *cache, const void *key, size_t key_len,
                                      int64_t count, struct larder_members *members);

/** Remove up to count members with the lowest or highest scores, and give them outermost first. */
enum larder_status larder_zpopmin(struct larder *cache, const void *key, size_t key_len,
                                  uint64_t count, struct larder_members *popped);
enum larder_status larder_zpopmax(struct larder *cache, const void *key, size_t key_len,
                                  uint64_t count, struct larder_members *popped);

/* ---- Scanning ------------------------------------------------------------------------------ */

/**
 * Give the next members of a scan, changing neither the counters nor the eviction order.
 *
 * A member that is there from the first call to the last appears exactly once. Others may or may
 * not. The cursor is all the state, so a collection of any size can be read in constant memory,
 * also through a read-only handle.
 *
 * @param cursor  0 to begin. Updated for the next call, and 0 once the last members are given.
 * @param count   About how many to give, and at least 1. A call stops early once it has copied a
 *                MiB, and gives all of a small collection at once.
 */
enum larder_status larder_hscan(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *cursor, uint64_t count, struct larder_members *fields);
enum larder_status larder_sscan(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *cursor, uint64_t count, struct larder_members *members);
enum larder_status larder_zscan(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *cursor, uint64_t count, struct larder_members *members);

/**
 * The same for a list, from left to right. The cursor keeps its place through pushes, pops and
 * trims. Each element that larder_linsert() or larder_lrem() adds or removes behind it may make it
 * repeat or skip one. Subtract n from the cursor to read the last n elements again.
 */
enum larder_status larder_lscan(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *cursor, uint64_t count, struct larder_members *elements);

/* ---- Whole keys ---------------------------------------------------------------------------- */

/**
 * Gives every member of a collection of any type, and describes it, all as of one instant. Like
 * larder_peek(), it changes neither the counters nor the eviction order, and works through a
 * read-only handle. It does not hold up writers.
 *
 * @param item  Receives the description. May be NULL.
 *
 * @retval LARDER_MISS        The key is absent.
 * @retval LARDER_WRONG_TYPE  The key holds a string.
 */
enum larder_status larder_peek_members(struct larder *cache, const void *key, size_t key_len,
                                       struct larder_members *members, struct larder_item *item);

/** The options of larder_import(). */
struct larder_import_options {
    enum larder_when when; /**< LARDER_ALWAYS or LARDER_IF_ABSENT. */
    uint16_t flags;

    /**
     * For putting back the items of a full cache. Before it evicts or gives LARDER_FULL, the write
     * takes most of the space that the cache keeps free for its own use. It leaves some for
     * removing members. Other writes must first win that space back, so they evict more, or are
     * refused until more keys have been deleted.
     */
    bool overdraw;
    uint64_t ttl_ms; /**< 0 for no expiry. */
    uint64_t note;   /**< As in larder_put_options. */
    uint64_t reserve[2];
};

/**
 * Gives a key a whole new value and its TTL in one step, whatever type it holds now. Others see the
 * old value or the new one, even if the caller is killed, so the cache needs space for both.
 *
 * A string is given as one member. If a hash or either kind of set is given a name twice, the last
 * wins. A collection may pass the limit on a value by an eighth, so that one which was at the limit
 * can be put back. NULL options are all zero.
 *
 * @retval LARDER_EXISTS   The condition is LARDER_IF_ABSENT, and the key has a value.
 * @retval LARDER_TOO_BIG  The key or the value is over its limit.
 * @retval LARDER_FULL     There is no room, and the policy may evict nothing.
 * @retval LARDER_INVALID  There are no members, a score is NaN, or `cache` is a transaction's view.
 */
enum larder_status larder_import(struct larder *cache, const void *key, size_t key_len,
                                 enum larder_type type, const struct larder_member *members,
                                 size_t count, const struct larder_import_options *options);

#endif
