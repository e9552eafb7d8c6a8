/* Strings, counters, and what applies to a key of any type. Include <larder.h>, not this file. */
#ifndef LARDER_KEYS_H
#define LARDER_KEYS_H

/** What a key holds. The numbers are fixed. */
enum larder_type {
    LARDER_STRING = 0,
    LARDER_HASH = 1,
    LARDER_LIST = 2,
    LARDER_SET = 3,
    LARDER_ZSET = 4,
};

/**
 * A value carries 16 bits of flags, which the cache only stores. The bindings agree on these, so
 * that they read each other's values. Those from LARDER_FLAGS_USER up are yours.
 */
enum {
    LARDER_FLAGS_BYTES = 0,
    LARDER_FLAGS_TEXT = 1,    /**< UTF-8. */
    LARDER_FLAGS_INTEGER = 2, /**< Decimal text. larder_incr() gives this to a key it creates. */
    LARDER_FLAGS_RATE = 3,    /**< The counts of larder_rate_limit(). */
    LARDER_FLAGS_FLOAT = 4,   /**< Decimal text, from larder_incr_float(). */
    LARDER_FLAGS_PYTHON = 16, /**< 16 to 31 are the Python binding's. */
    LARDER_FLAGS_PHP = 32,    /**< 32 to 47 are the PHP binding's. */
    LARDER_FLAGS_RUBY = 48,   /**< 48 to 59 are the Ruby binding's. */
    LARDER_FLAGS_LUA = 60,    /**< 60 to 63 are the Lua binding's. */
    LARDER_FLAGS_USER = 256,
};

/** A description of a key, as of one instant. */
struct larder_item {
    enum larder_type type;
    uint16_t flags;
    bool stale;         /**< The value has expired, and the caller's stale_ms accepts it. */
    uint64_t length;    /**< A string's bytes, or a collection's members. */
    uint64_t footprint; /**< The bytes of the cache that it takes, with key and overhead. */
    uint64_t ttl_ms;    /**< The time left, rounded up, or 0 for no expiry. */
    uint64_t note;      /**< As given in larder_put_options. */
    uint64_t token;     /**< Set by larder_read_token() and larder_lease(). */
    /** A large collection's unique id, which changes if the key is created again. 0 if small. */
    uint64_t lineage;
    uint32_t disk_bytes; /**< The length, if the value is on the disk, or else 0. */
    uint32_t reserve[1];
};

/* ---- Reading ------------------------------------------------------------------------------- */

/**
 * Copies a key's value into buf. It adds no terminator. On any status but LARDER_OK, the contents
 * of buf are unspecified. For values of unknown length, see larder_read_into().
 *
 * @param value_len  Receives the value's length. May be NULL.
 *
 * @retval LARDER_MISS          The key is absent or has expired.
 * @retval LARDER_SHORT_BUFFER  *value_len is the size needed. This counts as neither hit nor miss.
 * @retval LARDER_WRONG_TYPE    The key holds a collection.
 */
enum larder_status larder_get(struct larder *cache, const void *key, size_t key_len, void *buf,
                              size_t buf_size, size_t *value_len);

/** As larder_get(), and describes the item too, also on LARDER_SHORT_BUFFER. */
enum larder_status larder_read(struct larder *cache, const void *key, size_t key_len, void *buf,
                               size_t buf_size, struct larder_item *item);

/**
 * As larder_read(), and sets item->token for larder_cas(). The first call after a write stores a
 * new token with the item, so it may fail as a write does. larder_touch() keeps a token valid.
 */
enum larder_status larder_read_token(struct larder *cache, const void *key, size_t key_len,
                                     void *buf, size_t buf_size, struct larder_item *item);

/**
 * As larder_read(), but changes neither the counters nor the eviction order.
 * With a NULL buf it only describes the key, whatever its type.
 */
enum larder_status larder_peek(struct larder *cache, const void *key, size_t key_len, void *buf,
                               size_t buf_size, struct larder_item *item);

/**
 * As larder_read(), but counts as neither hit nor miss. Unlike larder_peek(), it tells the eviction
 * policy that the item was used. It suits reading the keys that a scan has given.
 */
enum larder_status larder_read_uncounted(struct larder *cache, const void *key, size_t key_len,
                                         void *buf, size_t buf_size, struct larder_item *item);

/**
 * As larder_read(), but also accepts a string that expired less than stale_ms ago, if the cache
 * still holds it. It then sets item->stale, gives a ttl_ms of 0, and counts a miss. It takes no
 * lease, and never waits.
 *
 * Unlike other reads, it leaves an expired value in place, even one that it does not accept. That
 * lasts until another call finds the key or the cleaner needs the space. An expired collection is a
 * miss.
 *
 * @param stale_ms  0 accepts no expired value, and UINT64_MAX any.
 * @param item      Receives the item's description. Required.
 */
enum larder_status larder_read_stale(struct larder *cache, const void *key, size_t key_len,
                                     void *buf, size_t buf_size, uint64_t stale_ms,
                                     struct larder_item *item);

/**
 * Copies up to buf_size bytes of a string, starting at offset. It reads only the chunks that hold
 * them, however long the string is, unless it is on the disk. Counts a hit or a miss.
 *
 * @param offset  If negative, counts from the end: -1 is the last byte. An offset before the start
 *                means the start, and one past the end copies nothing.
 * @param copied  Receives how many bytes were copied. May be NULL.
 * @param item    Receives the description of the whole string. May be NULL.
 *
 * @retval LARDER_MISS        The key is absent.
 * @retval LARDER_WRONG_TYPE  The key holds a collection.
 */
enum larder_status larder_read_range(struct larder *cache, const void *key, size_t key_len,
                                     int64_t offset, void *buf, size_t buf_size, size_t *copied,
                                     struct larder_item *item);

/**
 * Gives LARDER_OK if the key holds a value of any type, else LARDER_MISS. Counts no hit or miss.
 */
enum larder_status larder_exists(struct larder *cache, const void *key, size_t key_len);

/**
 * Gives the milliseconds that a key of any type has left, rounded up, or 0 if it has no expiry.
 * Counts no hit or miss.
 *
 * @retval LARDER_MISS  The key is absent.
 */
enum larder_status larder_ttl(struct larder *cache, const void *key, size_t key_len,
                              uint64_t *ttl_ms);

/** As larder_ttl(), but gives the date of the expiry, to the nearest millisecond since 1970. */
enum larder_status larder_expiry(struct larder *cache, const void *key, size_t key_len,
                                 uint64_t *date_ms);

/* ---- Writing ------------------------------------------------------------------------------- */

/**
 * Stores a value, in place of whatever the key holds. Other items may be evicted for it.
 *
 * @param ttl_ms  Lifetime in milliseconds, or 0 for no expiry. Changing the system's date does not
 *                affect it.
 *
 * @retval LARDER_TOO_BIG  The value is over a quarter of the cache, or LARDER_VALUE_MAX.
 */
enum larder_status larder_set(struct larder *cache, const void *key, size_t key_len,
                              const void *value, size_t value_len, uint64_t ttl_ms);

/**
 * As larder_set(), only if the key is absent. An expired key is absent. When several processes
 * add the same key at once, exactly one wins.
 *
 * @retval LARDER_EXISTS  The key already has a value.
 */
enum larder_status larder_add(struct larder *cache, const void *key, size_t key_len,
                              const void *value, size_t value_len, uint64_t ttl_ms);

/**
 * As larder_set(), only if the key has a value.
 *
 * @retval LARDER_MISS  The key is absent.
 */
enum larder_status larder_replace(struct larder *cache, const void *key, size_t key_len,
                                  const void *value, size_t value_len, uint64_t ttl_ms);

/**
 * As larder_set(), only if the key has not been written since larder_read_token() gave token.
 *
 * @retval LARDER_CHANGED  The key has been written since, even if with the same bytes.
 * @retval LARDER_MISS     The key is absent.
 */
enum larder_status larder_cas(struct larder *cache, const void *key, size_t key_len,
                              const void *value, size_t value_len, uint64_t ttl_ms, uint64_t token);

/** The condition of a write. */
enum larder_when {
    LARDER_ALWAYS = 0,
    LARDER_IF_ABSENT = 1,    /**< As larder_add(). */
    LARDER_IF_PRESENT = 2,   /**< As larder_replace(). */
    LARDER_IF_UNCHANGED = 3, /**< As larder_cas(). */
    /**
     * Stores the result of the lease that token names, even if the lease has run out or been taken
     * over since. Gives LARDER_CHANGED if a result has been stored already, or a write or delete
     * has broken the lease: see larder/leases.h.
     */
    LARDER_IF_LEASED = 4,
};

/** Whether a put may evict, and how much it did. It is not for a step of a transaction. */
struct larder_eviction {
    /**
     * Evict nothing, whatever the policy. As under noeviction, the put gives LARDER_FULL unless
     * enough space is free, dead or expired. A short value that is no longer than the one that it
     * replaces may borrow from the cleaner's reserve.
     */
    bool forbidden;
    /**
     * Rises by the number of items that the put evicted, even if it then failed. Writers evict a
     * few dozen items at a time, ahead of need, so most puts into a full cache evict none.
     */
    uint64_t count;
    uint64_t reserve[1];
};

/** The options of larder_put(). */
struct larder_put_options {
    enum larder_when when;
    uint16_t flags;
    bool keep_ttl;   /**< A key that has a value keeps its deadline. A new one gets ttl_ms. */
    uint64_t ttl_ms; /**< 0 for no expiry. */
    uint64_t token;  /**< For LARDER_IF_UNCHANGED and LARDER_IF_LEASED. */
    uint64_t note;   /**< Any number to keep with the item. Takes 8 bytes unless 0. */
    struct larder_eviction *eviction; /**< May be NULL. */
    uint64_t reserve[1];
};

/**
 * The general form of larder_set(), larder_add(), larder_replace() and larder_cas(). It gives the
 * statuses of the one that options->when names. NULL options are all zero.
 */
enum larder_status larder_put(struct larder *cache, const void *key, size_t key_len,
                              const void *value, size_t value_len,
                              const struct larder_put_options *options);

/**
 * Adds bytes to the end of a string, which keeps its TTL, or creates it. Most appends to a long
 * string rewrite about 1 KiB. The whole is rewritten when it has grown by half or more, and by an
 * append in a transaction.
 *
 * @param length  Receives the new length. May be NULL.
 *
 * @retval LARDER_TOO_BIG     The result would be over the limit.
 * @retval LARDER_WRONG_TYPE  The key holds a collection.
 */
enum larder_status larder_append(struct larder *cache, const void *key, size_t key_len,
                                 const void *value, size_t value_len, size_t *length);

/**
 * Atomically adds delta to an integer that is stored as decimal text. A missing key counts as 0.
 *
 * @param ttl_ms  Applies only if this call creates the key, so that a rate limit's window is not
 *                extended by each increment.
 * @param result  Receives the new number. May be NULL.
 *
 * @retval LARDER_NOT_INTEGER  The value is not a 64-bit integer as "%lld" writes it.
 * @retval LARDER_OVERFLOW     The result would not fit in 64 bits.
 * @retval LARDER_WRONG_TYPE   The key holds a collection.
 */
enum larder_status larder_incr(struct larder *cache, const void *key, size_t key_len, int64_t delta,
                               uint64_t ttl_ms, int64_t *result);

/** The options of larder_incr_with(). */
struct larder_incr_options {
    bool must_exist;  /**< A missing key gives LARDER_MISS. */
    bool must_be_int; /**< Flags other than LARDER_FLAGS_INTEGER give LARDER_NOT_INTEGER. */
    bool wrap;        /**< Overflow wraps around. */
    uint64_t ttl_ms;  /**< For a key that this call creates. */
    uint64_t note;    /**< Also only for a key that this call creates. */
    uint64_t reserve[2];
};

/** The general form of larder_incr(). An existing key keeps its TTL, flags and note. */
enum larder_status larder_incr_with(struct larder *cache, const void *key, size_t key_len,
                                    int64_t delta, const struct larder_incr_options *options,
                                    int64_t *result);

/**
 * Atomically adds delta to a number that is stored as decimal text, such as "3", "-.5" or "1e-3".
 * A missing key counts as 0. The sum is a double, so an integer beyond 2^53 is rounded. It is
 * stored in the fewest digits that read back the same, with no exponent, whatever the locale.
 *
 * A new key gets LARDER_FLAGS_FLOAT, and so does one that had LARDER_FLAGS_INTEGER. Other flags
 * stay, as do the TTL and the note.
 *
 * @param options  May be NULL. must_be_int also admits LARDER_FLAGS_FLOAT, and wrap is ignored.
 * @param result   Receives the new number. May be NULL.
 *
 * @retval LARDER_NOT_INTEGER  The value is not a finite decimal number of at most 400 characters.
 * @retval LARDER_OVERFLOW     The sum would be infinite.
 * @retval LARDER_INVALID      delta is infinite or NaN.
 * @retval LARDER_WRONG_TYPE   The key holds a collection.
 */
enum larder_status larder_incr_float(struct larder *cache, const void *key, size_t key_len,
                                     double delta, const struct larder_incr_options *options,
                                     double *result);

/**
 * Gives a key of any type a new lifetime from now, or none if ttl_ms is 0.
 *
 * @retval LARDER_MISS  The key is absent.
 */
enum larder_status larder_touch(struct larder *cache, const void *key, size_t key_len,
                                uint64_t ttl_ms);

/** The flags of larder_expire(). NX goes with no other condition, nor GT with LT. */
enum {
    LARDER_EXPIRE_NX = 1,  /**< Only if the key has no expiry. */
    LARDER_EXPIRE_XX = 2,  /**< Only if it has one. */
    LARDER_EXPIRE_GT = 4,  /**< Only if it would expire later, so never if it has no expiry. */
    LARDER_EXPIRE_LT = 8,  /**< Only if it would expire sooner, so always if it has no expiry. */
    LARDER_EXPIRE_AT = 16, /**< The time is a date, in milliseconds since 1970. */
};

/**
 * Makes a key of any type expire in `ms` milliseconds, or at that date. If the time is now or past,
 * and the conditions hold, it removes the key. GT and LT compare to the nearest millisecond.
 *
 * A date becomes a lifetime during the call, so setting the system's date later does not move it.
 *
 * @retval LARDER_MISS     The key is absent.
 * @retval LARDER_EXISTS   A condition does not hold. The key is as it was.
 * @retval LARDER_INVALID  A flag is unknown, or the conditions contradict each other.
 */
enum larder_status larder_expire(struct larder *cache, const void *key, size_t key_len, int64_t ms,
                                 unsigned flags);

/**
 * Removes a key of any type, and cancels any lease on it. Works in a full cache.
 *
 * @retval LARDER_MISS  The key had no value. Any lease on it is still cancelled.
 */
enum larder_status larder_del(struct larder *cache, const void *key, size_t key_len);

/**
 * Removes a key only if it has not been written since larder_read_token() gave token. It leaves a
 * lease as it is. Works in a full cache.
 *
 * @retval LARDER_CHANGED  The key has been written since, even if with the same bytes.
 * @retval LARDER_MISS     The key is absent.
 */
enum larder_status larder_del_if(struct larder *cache, const void *key, size_t key_len,
                                 uint64_t token);

/**
 * Reads a string as larder_read() does and, on LARDER_OK, removes it in the same step. On
 * LARDER_MISS, it cancels any lease on the key. On LARDER_SHORT_BUFFER, the key stays.
 */
enum larder_status larder_take(struct larder *cache, const void *key, size_t key_len, void *buf,
                               size_t buf_size, struct larder_item *item);

/* ---- Many keys ----------------------------------------------------------------------------- */

/** One key of a batch. */
struct larder_entry {
    const void *key;
    size_t key_len;
    void *value;               /**< The buffer to fill, or the value to store. */
    size_t value_size;         /**< The buffer's size, or the value's length. */
    size_t value_len;          /**< Set by a get, as by larder_get(). */
    uint64_t ttl_ms;           /**< For a set. */
    uint16_t flags;            /**< Set by a get, and stored by a set. */
    enum larder_status status; /**< Set by both: this key's outcome. */
    uint64_t reserve[1];
};

/**
 * Gets several keys, overlapping their memory accesses. Each is atomic; the batch is not.
 *
 * @return LARDER_OK if every entry's status is LARDER_OK, LARDER_MISS or LARDER_SHORT_BUFFER, or
 *         else the status of the last entry that failed.
 */
enum larder_status larder_get_many(struct larder *cache, struct larder_entry *entries,
                                   size_t count);

/**
 * Sets several keys in order, going on past a failure. Each is atomic; the batch is not.
 *
 * @return LARDER_OK if every entry was stored, or else the last failure.
 */
enum larder_status larder_set_many(struct larder *cache, struct larder_entry *entries,
                                   size_t count);

/**
 * Hints that a call on this key will follow soon, so that its part of the index can load
 * meanwhile. Worth calling a few keys ahead in a long run of other calls. Changes nothing.
 */
void larder_prefetch(struct larder *cache, const void *key, size_t key_len);

/**
 * After nearly every key, a scan's cursor has all of these bits set. So a caller that has only 53
 * bits for it can go on until they are, and keep the rest. Any number that has them set is a valid
 * cursor, and a random one leads to a random key.
 */
#define LARDER_CURSOR_LOW_BITS UINT64_C(0xffff)

/**
 * Gives the next key of a scan, changing neither the counters nor the eviction order.
 *
 * A key that has a value from the first call to the last appears exactly once. Others may or may
 * not. The cursor is all the state: a scan holds nothing, and may pause or end anywhere.
 *
 * @param cursor  0 to begin. Updated for the next call, and never 0 after LARDER_OK.
 * @param key     Receives the key. Must hold LARDER_KEY_MAX bytes.
 * @param item    Receives its description. May be NULL.
 *
 * @retval LARDER_MISS  The scan is complete: there are no more keys.
 */
enum larder_status larder_scan(struct larder *cache, uint64_t *cursor, void *key, size_t *key_len,
                               struct larder_item *item);

/**
 * Removes every key that starts with prefix, and cancels the leases on such keys. It scans the
 * cache and is not atomic, so a key that is written meanwhile may survive.
 *
 * @param removed  Receives how many keys it removed. May be NULL.
 */
enum larder_status larder_del_prefix(struct larder *cache, const void *prefix, size_t prefix_len,
                                     uint64_t *removed);

/** Removes every key and lease in one atomic step, whatever the size. Never gives LARDER_BUSY. */
enum larder_status larder_clear(struct larder *cache);

#endif
