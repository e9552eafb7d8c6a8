/* The calls that change keys. */
#include <math.h>

#include "api/buffer.h"
#include "api/handle.h"
#include "types/string.h"

/* Ends a fast path. If the arena was retired meanwhile, the write is made again in the next one. */
static ALWAYS_INLINE bool wrote_quickly(struct arena *arena, const struct key *key, bool done)
{
    if (caa_unlikely(!done || arena_retired(arena)))
        return false;
    sample_write(arena, key);
    return true;
}

static FAST_PATH bool put_quickly(struct larder *cache, const void *key, size_t key_len,
                                  const struct plain_value *value)
{
    struct grace_pass pass = grace_enter(&cache->grace);
    struct arena *arena = handle_ready(cache, INTENT_WRITE);
    bool done = false;

    if (caa_likely(arena && key_len <= SHORT_KEY_MAX)) {
        struct key subject = key_make(arena, key, key_len);

        done = wrote_quickly(arena, &subject, string_put_plain(arena, &subject, value));
    }
    grace_leave(pass);
    return done;
}

/* A put that may evict nothing does not spill either, since that laps the ring. */
static ALWAYS_INLINE void make_way(struct arena *arena, const struct key *key, size_t length,
                                   const struct larder_put_options *options)
{
    if (!key->overlay && !(options->eviction && options->eviction->forbidden))
        spill_before(arena, length);
}

static ALWAYS_INLINE enum larder_status put_in(struct arena *arena, const struct key *key,
                                               const void *value, size_t length,
                                               const struct larder_put_options *options)
{
    make_way(arena, key, length, options);
    return note_write(arena, key, string_put(arena, key, value, length, options));
}

static __attribute__((noinline)) enum larder_status
put_slowly(struct larder *cache, const void *key, size_t key_len, const void *value,
           size_t value_len, const struct larder_put_options *options, bool inserts)
{
    return UPDATE_KEY(cache, inserts ? INTENT_WRITE : INTENT_READ, key, key_len,
                      put_in(arena, subject, value, value_len, options));
}

static ALWAYS_INLINE bool may_insert(const struct larder_put_options *options)
{
    return options->when == LARDER_ALWAYS || options->when == LARDER_IF_ABSENT;
}

static ALWAYS_INLINE enum larder_status put(struct larder *cache, const void *key, size_t key_len,
                                            const void *value, size_t value_len,
                                            const struct larder_put_options *options)
{
    bool inserts = may_insert(options);

    if (inserts && value_len <= SHORT_BODY_MAX && !options->note && !options->keep_ttl &&
        put_quickly(cache, key, key_len,
                    &(struct plain_value){value, value_len, options->flags,
                                          options->ttl_ms ? clock_deadline(options->ttl_ms) : 0,
                                          options->when == LARDER_IF_ABSENT, options->eviction}))
        return LARDER_OK;
    return put_slowly(cache, key, key_len, value, value_len, options, inserts);
}

static ALWAYS_INLINE enum larder_status check_put_options(const struct larder *cache,
                                                          const struct larder_put_options *options)
{
    if (options->eviction && cache->is_view)
        return fail(LARDER_INVALID, "a transaction's commit evicts as any write does; leave out "
                                    "options.eviction, or make this put outside the transaction");
    if (options->eviction && CHECK_RESERVE(eviction, options->eviction) != LARDER_OK)
        return LARDER_INVALID;
    return CHECK_RESERVE(put_options, options);
}

enum larder_status larder_put(struct larder *cache, const void *key, size_t key_len,
                              const void *value, size_t value_len,
                              const struct larder_put_options *options)
{
    static const struct larder_put_options plain;

    options = options ? options : &plain;
    if (check_put_options(cache, options) != LARDER_OK)
        return LARDER_INVALID;
    return put(cache, key, key_len, value, value_len, options);
}

enum larder_status larder_set(struct larder *cache, const void *key, size_t key_len,
                              const void *value, size_t value_len, uint64_t ttl_ms)
{
    return put(cache, key, key_len, value, value_len,
               &(struct larder_put_options){.ttl_ms = ttl_ms});
}

enum larder_status larder_add(struct larder *cache, const void *key, size_t key_len,
                              const void *value, size_t value_len, uint64_t ttl_ms)
{
    return put(cache, key, key_len, value, value_len,
               &(struct larder_put_options){.when = LARDER_IF_ABSENT, .ttl_ms = ttl_ms});
}

enum larder_status larder_replace(struct larder *cache, const void *key, size_t key_len,
                                  const void *value, size_t value_len, uint64_t ttl_ms)
{
    return larder_put(cache, key, key_len, value, value_len,
                      &(struct larder_put_options){.when = LARDER_IF_PRESENT, .ttl_ms = ttl_ms});
}

enum larder_status larder_cas(struct larder *cache, const void *key, size_t key_len,
                              const void *value, size_t value_len, uint64_t ttl_ms, uint64_t token)
{
    struct larder_put_options options = {
        .when = LARDER_IF_UNCHANGED, .ttl_ms = ttl_ms, .token = token};

    return larder_put(cache, key, key_len, value, value_len, &options);
}

enum larder_status larder_swap(struct larder *cache, const void *key, size_t key_len,
                               const void *value, size_t value_len,
                               const struct larder_put_options *options, struct larder_buffer *old,
                               struct larder_item *item, bool *found)
{
    static const struct larder_put_options plain;

    options = options ? options : &plain;
    *item = (struct larder_item){0};
    *found = false;
    if (check_put_options(cache, options) != LARDER_OK || CHECK_RESERVE(buffer, old) != LARDER_OK)
        return LARDER_INVALID;
    for (bool grown = false;; grown = true) {
        const struct old_value wanted = {{old->bytes, old->size, item}, found};
        enum larder_status status = UPDATE_KEY(
            cache, may_insert(options) ? INTENT_WRITE : INTENT_READ, key, key_len,
            (make_way(arena, subject, value_len, options),
             note_write(arena, subject,
                        string_swap(arena, subject, value, value_len, options, &wanted))));

        if (status != LARDER_SHORT_BUFFER || !old->allocate ||
            (status = buffer_grow(old, item->length, grown)) != LARDER_OK)
            return status;
    }
}

void larder_prefetch(struct larder *cache, const void *key, size_t key_len)
{
    struct grace_pass pass = grace_enter(&cache->grace);
    const struct arena *arena = &handle_attachment(cache)->arena;

    if (key_len <= LARDER_KEY_MAX && !cache->is_view)
        store_prefetch_for_write(arena, arena_hash(arena, key, key_len));
    grace_leave(pass);
}

#define KEYS_AHEAD 4 /* A key's bucket is prefetched this many keys ahead. */
#define HASHES_KEPT (2 * KEYS_AHEAD)

/* The next few keys of a batch, each hashed once, both to prefetch it and to store it. */
struct lookahead {
    const struct larder_entry *entries;
    size_t count;
    size_t hashed;     /* The first entry that has no hash yet. */
    uint64_t arena_id; /* Each arena has its own hash function. */
    uint64_t hashes[HASHES_KEPT];
};

/* Gives the hash of an entry's key, and prefetches for those after it. */
static uint64_t look_ahead(struct lookahead *ahead, const struct arena *arena, size_t index)
{
    uint64_t id = arena_header(arena)->identity.id;

    if (ahead->arena_id != id) {
        ahead->arena_id = id;
        ahead->hashed = index;
    }
    for (; ahead->hashed < ahead->count && ahead->hashed <= index + KEYS_AHEAD; ahead->hashed++) {
        const struct larder_entry *entry = &ahead->entries[ahead->hashed];
        uint64_t hash =
            entry->key_len <= LARDER_KEY_MAX ? arena_hash(arena, entry->key, entry->key_len) : 0;

        ahead->hashes[ahead->hashed % HASHES_KEPT] = hash;
        store_prefetch_for_write(arena, hash);
    }
    return ahead->hashes[index % HASHES_KEPT];
}

static enum larder_status set_entry(struct arena *arena, const struct larder_entry *entry,
                                    uint64_t hash)
{
    if (entry->key_len > LARDER_KEY_MAX)
        return refuse_key(entry->key_len);

    const struct key key = {entry->key, entry->key_len, hash, NULL};
    const struct plain_value value = {
        entry->value, entry->value_size,
        entry->flags, entry->ttl_ms ? clock_deadline(entry->ttl_ms) : 0,
        false,        NULL};
    if (string_put_plain(arena, &key, &value))
        return note_write(arena, &key, LARDER_OK);

    const struct larder_put_options options = {.flags = entry->flags, .ttl_ms = entry->ttl_ms};
    return put_in(arena, &key, entry->value, entry->value_size, &options);
}

enum larder_status larder_set_many(struct larder *cache, struct larder_entry *entries, size_t count)
{
    struct lookahead ahead = {.entries = entries, .count = count};
    enum larder_status status = LARDER_OK;

    for (size_t i = 0; i < count; i++) {
        struct larder_entry *entry = &entries[i];

        entry->status = CHECK_RESERVE(entry, entry);
        if (entry->status == LARDER_OK && cache->is_view)
            entry->status = larder_put(
                cache, entry->key, entry->key_len, entry->value, entry->value_size,
                &(struct larder_put_options){.flags = entry->flags, .ttl_ms = entry->ttl_ms});
        else if (entry->status == LARDER_OK)
            entry->status = WRITE_ARENA(
                cache, count_write(arena, set_entry(arena, entry, look_ahead(&ahead, arena, i))));
        if (entry->status != LARDER_OK)
            status = entry->status;
    }
    return status;
}

enum larder_status larder_append(struct larder *cache, const void *key, size_t key_len,
                                 const void *value, size_t value_len, size_t *length)
{
    size_t total = 0;
    enum larder_status status = WRITE_KEY(
        cache, key, key_len,
        note_write(arena, subject, string_append(arena, subject, value, value_len, &total)));

    if (status == LARDER_OK && length)
        *length = total;
    return status;
}

static __attribute__((noinline)) enum larder_status
incr_slowly(struct larder *cache, const void *key, size_t key_len, int64_t delta,
            const struct larder_incr_options *options, int64_t *result)
{
    int64_t sum = 0;
    enum larder_status status =
        UPDATE_KEY(cache, options->must_exist ? INTENT_READ : INTENT_WRITE, key, key_len,
                   note_write(arena, subject, string_incr(arena, subject, delta, options, &sum)));

    if (status == LARDER_OK && result)
        *result = sum;
    return status;
}

static ALWAYS_INLINE bool incr_quickly(struct larder *cache, const void *key, size_t key_len,
                                       enum intent intent, bool must_be_int, int64_t delta,
                                       int64_t *result)
{
    struct grace_pass pass = grace_enter(&cache->grace);
    struct arena *arena = handle_ready(cache, intent);
    bool done = false;
    int64_t sum;

    if (caa_likely(arena && key_len <= LARDER_KEY_MAX)) {
        struct key subject = key_make(arena, key, key_len);

        done = wrote_quickly(arena, &subject,
                             string_incr_plain(arena, &subject, must_be_int, delta, &sum));
    }
    grace_leave(pass);
    if (done && result)
        *result = sum;
    return done;
}

FAST_PATH enum larder_status larder_incr_with(struct larder *cache, const void *key, size_t key_len,
                                              int64_t delta,
                                              const struct larder_incr_options *options,
                                              int64_t *result)
{
    static const struct larder_incr_options plain;

    options = options ? options : &plain;
    if (CHECK_RESERVE(incr_options, options) != LARDER_OK)
        return LARDER_INVALID;
    if (incr_quickly(cache, key, key_len, options->must_exist ? INTENT_READ : INTENT_WRITE,
                     options->must_be_int, delta, result))
        return LARDER_OK;
    return incr_slowly(cache, key, key_len, delta, options, result);
}

FAST_PATH enum larder_status larder_incr(struct larder *cache, const void *key, size_t key_len,
                                         int64_t delta, uint64_t ttl_ms, int64_t *result)
{
    if (caa_likely(incr_quickly(cache, key, key_len, INTENT_WRITE, false, delta, result)))
        return LARDER_OK;
    return incr_slowly(cache, key, key_len, delta, &(struct larder_incr_options){.ttl_ms = ttl_ms},
                       result);
}

enum larder_status larder_incr_float(struct larder *cache, const void *key, size_t key_len,
                                     double delta, const struct larder_incr_options *options,
                                     double *result)
{
    static const struct larder_incr_options plain;
    double sum = 0;

    options = options ? options : &plain;
    if (CHECK_RESERVE(incr_options, options) != LARDER_OK)
        return LARDER_INVALID;
    if (!isfinite(delta))
        return fail(LARDER_INVALID, "the increment is infinite or NaN; give a finite number");

    enum larder_status status = UPDATE_KEY(
        cache, options->must_exist ? INTENT_READ : INTENT_WRITE, key, key_len,
        note_write(arena, subject, string_incr_float(arena, subject, delta, options, &sum)));
    if (status == LARDER_OK && result)
        *result = sum;
    return status;
}

enum larder_status larder_touch(struct larder *cache, const void *key, size_t key_len,
                                uint64_t ttl_ms)
{
    return CHANGE_KEY(cache, key, key_len,
                      note_write(arena, subject, item_touch(arena, subject, ttl_ms)));
}

static enum larder_status check_expire_flags(unsigned flags)
{
    const unsigned both_ways = LARDER_EXPIRE_GT | LARDER_EXPIRE_LT;

    if (flags >= 2 * LARDER_EXPIRE_AT)
        return fail(LARDER_INVALID,
                    "the flags 0x%x are unknown; give LARDER_EXPIRE_* or, if they are of a later "
                    "release, upgrade the library, which is " LARDER_VERSION,
                    flags);
    if ((flags & both_ways) == both_ways ||
        (flags & LARDER_EXPIRE_NX && flags & (LARDER_EXPIRE_XX | both_ways)))
        return fail(LARDER_INVALID, "the conditions of the expiry contradict each other; give NX "
                                    "alone, and only one of GT and LT");
    return LARDER_OK;
}

enum larder_status larder_expire(struct larder *cache, const void *key, size_t key_len, int64_t ms,
                                 unsigned flags)
{
    if (check_expire_flags(flags) != LARDER_OK)
        return LARDER_INVALID;
    return CHANGE_KEY(cache, key, key_len,
                      note_write(arena, subject, item_expire(arena, subject, ms, flags)));
}

/* A miss is sampled too, as a larger cache might have had the key. */
static enum larder_status del(struct arena *arena, const struct key *key)
{
    enum larder_status status = item_del(arena, key);

    if (status == LARDER_OK || status == LARDER_MISS)
        sample_write(arena, key);
    return status;
}

enum larder_status larder_del(struct larder *cache, const void *key, size_t key_len)
{
    return CHANGE_KEY(cache, key, key_len, del(arena, subject));
}

enum larder_status larder_del_if(struct larder *cache, const void *key, size_t key_len,
                                 uint64_t token)
{
    return CHANGE_KEY(cache, key, key_len,
                      note_write(arena, subject, item_del_if(arena, subject, token)));
}

enum larder_status larder_take(struct larder *cache, const void *key, size_t key_len, void *buf,
                               size_t buf_size, struct larder_item *item)
{
    struct larder_item own;
    const struct buffer buffer = {buf, buf_size, item ? item : &own};

    return CHANGE_KEY(cache, key, key_len,
                      count_read(arena, subject,
                                 note_write(arena, subject, string_take(arena, subject, &buffer))));
}

static enum larder_status del_prefix(struct arena *arena, const void *prefix, size_t prefix_len,
                                     uint64_t *removed)
{
    unsigned char bytes[LARDER_KEY_MAX];
    uint64_t cursor = 0;
    size_t length;

    while (item_scan_prefix(arena, &cursor, prefix, prefix_len, bytes, &length)) {
        struct key key = key_make(arena, bytes, length);
        enum larder_status status = del(arena, &key);

        if (status != LARDER_OK && status != LARDER_MISS)
            return status;
        *removed += status == LARDER_OK;
    }
    return arena_truncated(arena) ? arena_refuse_truncated(arena) : LARDER_OK;
}

enum larder_status larder_del_prefix(struct larder *cache, const void *prefix, size_t prefix_len,
                                     uint64_t *removed)
{
    uint64_t count = 0;
    enum larder_status status = handle_writable(cache);

    if (status == LARDER_OK)
        status = IN_ARENA(cache, count_write(arena, del_prefix(arena, prefix, prefix_len, &count)));
    if (removed)
        *removed = count;
    return status;
}

enum larder_status larder_clear(struct larder *cache)
{
    enum larder_status status = handle_writable(cache);

    if (status != LARDER_OK)
        return status;
    return IN_ARENA(cache, (store_clear(arena), baseline_restart(arena), LARDER_OK));
}
