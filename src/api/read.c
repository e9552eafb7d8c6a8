/* The calls that read a key. */
#include <sys/param.h>

#include "api/buffer.h"
#include "api/handle.h"
#include "types/string.h"

#define BATCH 32 /* Keys whose memory accesses overlap. */

static ALWAYS_INLINE enum larder_status get(struct arena *arena, const struct key *key,
                                            enum load how, const struct buffer *buffer)
{
    return load_if_spilled(arena, key, how, buffer,
                           string_get(arena, key, how == LOAD_LOOK, buffer));
}

static __attribute__((noinline)) enum larder_status
read_slowly(struct larder *cache, const void *key, size_t key_len, void *buf, size_t buf_size,
            size_t *length, struct larder_item *item)
{
    struct larder_item own = {0};
    const struct buffer buffer = {buf, buf_size, item ? item : &own};
    enum larder_status status = ON_KEY(
        cache, key, key_len, count_read(arena, subject, get(arena, subject, LOAD_READ, &buffer)));

    if (length && (status == LARDER_OK || status == LARDER_SHORT_BUFFER))
        *length = buffer.item->length;
    return status;
}

/* Gives AGAIN if the general path is needed. */
static ALWAYS_INLINE enum larder_status read_plain(struct larder *cache, const void *key,
                                                   size_t key_len, void *buf, size_t buf_size,
                                                   size_t *length, struct larder_item *item)
{
    if (caa_unlikely(key_len > LARDER_KEY_MAX))
        return AGAIN;

    struct grace_pass pass = grace_enter(&cache->grace);
    struct arena *arena = handle_ready(cache, INTENT_READ);
    enum larder_status status = AGAIN;

    if (caa_likely(arena)) {
        struct key subject = key_make(arena, key, key_len);

        status = count_read(arena, &subject,
                            string_get_plain(arena, &subject, buf, buf_size, length, item));
    }
    grace_leave(pass);
    return status;
}

static ALWAYS_INLINE enum larder_status read_quickly(struct larder *cache, const void *key,
                                                     size_t key_len, void *buf, size_t buf_size,
                                                     size_t *length, struct larder_item *item)
{
    enum larder_status status = read_plain(cache, key, key_len, buf, buf_size, length, item);

    if (caa_likely(status != AGAIN))
        return status;
    return read_slowly(cache, key, key_len, buf, buf_size, length, item);
}

FAST_PATH enum larder_status larder_get(struct larder *cache, const void *key, size_t key_len,
                                        void *buf, size_t buf_size, size_t *value_len)
{
    return read_quickly(cache, key, key_len, buf, buf_size, value_len, NULL);
}

FAST_PATH enum larder_status larder_read(struct larder *cache, const void *key, size_t key_len,
                                         void *buf, size_t buf_size, struct larder_item *item)
{
    return read_quickly(cache, key, key_len, buf, buf_size, NULL, item);
}

static enum larder_status read_stale(struct arena *arena, const struct key *key, uint64_t stale_ms,
                                     const struct buffer *buffer)
{
    enum larder_status status = load_if_spilled(arena, key, LOAD_READ, buffer,
                                                string_get_stale(arena, key, stale_ms, buffer));

    count_read(arena, key, status == LARDER_OK && buffer->item->stale ? LARDER_MISS : status);
    return status;
}

static __attribute__((noinline)) enum larder_status
read_stale_slowly(struct larder *cache, const void *key, size_t key_len, uint64_t stale_ms,
                  const struct buffer *buffer)
{
    return ON_KEY(cache, key, key_len, read_stale(arena, subject, stale_ms, buffer));
}

FAST_PATH enum larder_status larder_read_stale(struct larder *cache, const void *key,
                                               size_t key_len, void *buf, size_t buf_size,
                                               uint64_t stale_ms, struct larder_item *item)
{
    enum larder_status status = read_plain(cache, key, key_len, buf, buf_size, NULL, item);

    if (caa_likely(status != AGAIN))
        return status;
    return read_stale_slowly(cache, key, key_len, stale_ms, &(struct buffer){buf, buf_size, item});
}

enum larder_status larder_read_token(struct larder *cache, const void *key, size_t key_len,
                                     void *buf, size_t buf_size, struct larder_item *item)
{
    const struct buffer buffer = {buf, buf_size, item};

    return CHANGE_KEY(cache, key, key_len,
                      count_read(arena, subject, string_read_token(arena, subject, &buffer)));
}

enum larder_status larder_peek(struct larder *cache, const void *key, size_t key_len, void *buf,
                               size_t buf_size, struct larder_item *item)
{
    struct larder_item own;
    const struct buffer buffer = {buf, buf_size, item ? item : &own};

    return ON_KEY(cache, key, key_len,
                  buf ? get(arena, subject, LOAD_LOOK, &buffer)
                      : item_find(arena, subject, true, buffer.item));
}

enum larder_status larder_read_uncounted(struct larder *cache, const void *key, size_t key_len,
                                         void *buf, size_t buf_size, struct larder_item *item)
{
    struct larder_item own;
    const struct buffer buffer = {buf, buf_size, item ? item : &own};

    return ON_KEY(cache, key, key_len, get(arena, subject, LOAD_READ, &buffer));
}

static enum larder_status get_range(struct arena *arena, const struct key *key, int64_t offset,
                                    const struct buffer *buffer, size_t *copied)
{
    enum larder_status status = string_get_range(arena, key, offset, buffer, copied);

    return caa_unlikely(status == ON_DISK) ? load_range(arena, key, offset, buffer, copied)
                                           : status;
}

enum larder_status larder_read_range(struct larder *cache, const void *key, size_t key_len,
                                     int64_t offset, void *buf, size_t buf_size, size_t *copied,
                                     struct larder_item *item)
{
    struct larder_item own;
    const struct buffer buffer = {buf, buf_size, item ? item : &own};
    size_t length = 0;
    enum larder_status status =
        ON_KEY(cache, key, key_len,
               count_read(arena, subject, get_range(arena, subject, offset, &buffer, &length)));

    if (copied)
        *copied = status == LARDER_OK ? length : 0;
    return status;
}

static enum larder_status read_near(struct larder *cache, const void *key, size_t key_len,
                                    const struct larder_buffer *buffer,
                                    const struct larder_read_options *options,
                                    struct larder_item *item)
{
    size_t length = 0;
    enum larder_status status =
        larder_near_get(cache, options->database, key, key_len, buffer->bytes, buffer->size,
                        &length, options->ticket);

    item->length = length;
    return status;
}

/* One attempt, with the buffer as it is. */
static ALWAYS_INLINE enum larder_status read_by_mode(struct larder *cache, const void *key,
                                                     size_t key_len,
                                                     const struct larder_buffer *buffer,
                                                     const struct larder_read_options *options,
                                                     struct larder_item *item)
{
    static char no_bytes; /* Given NULL, larder_peek() would only describe the key. */
    void *buf = buffer->bytes;
    size_t size = buffer->size;

    if (CHECK_RESERVE(read_options, options) != LARDER_OK)
        return LARDER_INVALID;
    switch (options->mode) {
    case LARDER_AS_READ:
        return larder_read(cache, key, key_len, buf, size, item);
    case LARDER_AS_PEEK:
        return larder_peek(cache, key, key_len, buf ? buf : &no_bytes, size, item);
    case LARDER_AS_READ_UNCOUNTED:
        return larder_read_uncounted(cache, key, key_len, buf, size, item);
    case LARDER_AS_READ_TOKEN:
        return larder_read_token(cache, key, key_len, buf, size, item);
    case LARDER_AS_TAKE:
        return larder_take(cache, key, key_len, buf, size, item);
    case LARDER_AS_FETCH_STEP:
        if (!options->fetch)
            return fail(LARDER_INVALID, "LARDER_AS_FETCH_STEP needs a state; set options.fetch");
        return larder_fetch_step(cache, key, key_len, buf, size, options->lease, options->fetch,
                                 item);
    case LARDER_AS_NEAR_GET:
        if (!options->ticket)
            return fail(LARDER_INVALID, "LARDER_AS_NEAR_GET needs a ticket; set options.ticket");
        return read_near(cache, key, key_len, buffer, options, item);
    case LARDER_AS_READ_STALE:
        return larder_read_stale(cache, key, key_len, buf, size, options->stale_ms, item);
    }
    return fail(LARDER_INVALID,
                "read mode %d is unknown; give one of LARDER_AS_* or, if it is of a later release, "
                "upgrade the library, which is " LARDER_VERSION,
                (int)options->mode);
}

/* An attempt that returns LARDER_SHORT_BUFFER has counted and changed nothing. */
static __attribute__((noinline)) enum larder_status
grow_and_retry(struct larder *cache, const void *key, size_t key_len, struct larder_buffer *buffer,
               const struct larder_read_options *options, struct larder_item *item)
{
    static const struct larder_read_options defaults;
    enum larder_status status = LARDER_SHORT_BUFFER;

    for (bool grown = false; status == LARDER_SHORT_BUFFER && buffer->allocate; grown = true) {
        status = buffer_grow(buffer, item->length, grown);
        if (status == LARDER_OK)
            status = read_by_mode(cache, key, key_len, buffer, options ? options : &defaults, item);
    }
    return status;
}

FAST_PATH enum larder_status larder_read_into(struct larder *cache, const void *key, size_t key_len,
                                              struct larder_buffer *buffer,
                                              const struct larder_read_options *options,
                                              struct larder_item *item)
{
    if (CHECK_RESERVE(buffer, buffer) != LARDER_OK)
        return LARDER_INVALID;

    enum larder_status status =
        options ? read_by_mode(cache, key, key_len, buffer, options, item)
                : read_quickly(cache, key, key_len, buffer->bytes, buffer->size, NULL, item);
    if (caa_likely(status != LARDER_SHORT_BUFFER))
        return status;
    return grow_and_retry(cache, key, key_len, buffer, options, item);
}

enum larder_status larder_exists(struct larder *cache, const void *key, size_t key_len)
{
    uint64_t ttl_ms;

    return larder_ttl(cache, key, key_len, &ttl_ms);
}

enum larder_status larder_ttl(struct larder *cache, const void *key, size_t key_len,
                              uint64_t *ttl_ms)
{
    struct larder_item item = {0};
    enum larder_status status =
        ON_KEY(cache, key, key_len, item_find(arena, subject, false, &item));

    if (status == LARDER_OK)
        *ttl_ms = item.ttl_ms;
    return status;
}

enum larder_status larder_expiry(struct larder *cache, const void *key, size_t key_len,
                                 uint64_t *date_ms)
{
    return ON_KEY(cache, key, key_len, item_expiry(arena, subject, date_ms));
}

/*
 * Prefetches every bucket, then every record, and only then reads, so that CPU cache misses
 * overlap.
 */
static FAST_PATH void get_batch(struct larder *cache, struct larder_entry *entries, size_t count)
{
    struct grace_pass pass = grace_enter(&cache->grace);
    struct arena *arena = handle_ready(cache, INTENT_READ);
    struct key keys[BATCH];

    for (size_t i = 0; arena && i < count; i++) {
        keys[i] = key_make(arena, entries[i].key, MIN(entries[i].key_len, LARDER_KEY_MAX));
        store_prefetch_bucket(arena, keys[i].hash);
    }
    for (size_t i = 0; arena && i < count; i++)
        store_prefetch_record(arena, keys[i].hash);
    for (size_t i = 0; i < count; i++) {
        struct larder_entry *entry = &entries[i];
        struct larder_item item = {0};

        entry->status = CHECK_RESERVE(entry, entry) == LARDER_OK ? AGAIN : LARDER_INVALID;
        if (entry->status == AGAIN && arena && entry->key_len <= LARDER_KEY_MAX)
            entry->status =
                count_read(arena, &keys[i],
                           string_get_plain(arena, &keys[i], entry->value, entry->value_size,
                                            &entry->value_len, &item));
        if (entry->status == AGAIN)
            entry->status = read_slowly(cache, entry->key, entry->key_len, entry->value,
                                        entry->value_size, &entry->value_len, &item);
        entry->flags = item.flags;
    }
    grace_leave(pass);
}

enum larder_status larder_get_many(struct larder *cache, struct larder_entry *entries, size_t count)
{
    enum larder_status status = LARDER_OK;

    for (size_t done = 0; done < count; done += BATCH)
        get_batch(cache, entries + done, MIN(count - done, BATCH));
    for (size_t i = 0; i < count; i++)
        if (entries[i].status > LARDER_MISS && entries[i].status != LARDER_SHORT_BUFFER)
            status = entries[i].status;
    return status;
}

enum larder_status larder_scan(struct larder *cache, uint64_t *cursor, void *key, size_t *key_len,
                               struct larder_item *item)
{
    return IN_ARENA(cache, item_scan(arena, cursor, key, key_len, item));
}
