/*
 * Strings. Each function works as the matching public call does, but accepts no NULL. One that
 * needs a value that has been spilled gives ON_DISK, for its caller to pass to disk/load.h.
 */
#ifndef TYPES_STRING_H
#define TYPES_STRING_H

#include "store/plain_write.h"
#include "store/read.h"
#include "store/reader_pins.h"
#include "types/item.h"

/* Where a value goes. */
struct buffer {
    void *bytes;
    size_t size;
    struct larder_item *item;
};

/*
 * The fast path of a get. Gives AGAIN if the general path is needed. length and item may be NULL.
 */
static ALWAYS_INLINE enum larder_status string_get_plain(struct arena *arena, const struct key *key,
                                                         void *buf, size_t buf_size, size_t *length,
                                                         struct larder_item *item)
{
    struct snapshot snapshot;
    enum larder_status status = store_read_plain(arena, key, buf, buf_size, &snapshot);

    if (status != LARDER_OK)
        return status;
    if (length)
        *length = snapshot.record.body_len;
    if (item)
        item_describe(&snapshot.record, item);
    store_warm(arena, &snapshot);
    return LARDER_OK;
}

/* The fast path of a set or an add. Returns false, having changed nothing, if it will not do. */
static ALWAYS_INLINE bool string_put_plain(struct arena *arena, const struct key *key,
                                           const struct plain_value *value)
{
    uint64_t shape = index_shape(arena);
    struct spot home;

    if (!fits_short(key->length, value->length, value->flags, value->deadline) ||
        body_worth_packing(arena, value->length) || !arena_token(arena) ||
        !plain_home(arena, shape, key->hash, &home))
        return false;
    index_prefetch_to_write(&home.page[home.at], key->hash);

    struct lane *lane = lane_try(arena);
    if (caa_unlikely(!lane))
        return false;
    if (upkeep_due(lane)) {
        upkeep_turn_in(arena, lane, value->eviction);
        /* Only the general path spills. */
        if (uatomic_read(&arena->spill_due)) {
            lane_release(lane);
            return false;
        }
    }

    bool done = store_put_plain(arena, lane, key, value, shape, home);
    lane_release(lane);
    return done;
}

/* The same for an increment. */
static ALWAYS_INLINE bool string_incr_plain(struct arena *arena, const struct key *key,
                                            bool must_be_int, int64_t delta, int64_t *result)
{
    struct lane *lane = arena_token(arena) ? lane_try(arena) : NULL;

    if (caa_unlikely(!lane))
        return false;

    bool done = store_add_plain(arena, lane, key, !must_be_int, delta, result);
    lane_release(lane);
    return done;
}

/* Where a range starts, given as to larder_read_range(). */
static inline uint64_t string_range_start(int64_t offset, uint64_t length)
{
    return (uint64_t)(offset < 0 ? MAX((int64_t)length + offset, 0) : MIN(offset, (int64_t)length));
}

enum larder_status string_get(struct arena *arena, const struct key *key, bool only_look,
                              const struct buffer *buffer);
enum larder_status string_get_stale(struct arena *arena, const struct key *key, uint64_t stale_ms,
                                    const struct buffer *buffer);
enum larder_status string_get_range(struct arena *arena, const struct key *key, int64_t offset,
                                    const struct buffer *buffer, size_t *copied);
enum larder_status string_read_token(struct arena *arena, const struct key *key,
                                     const struct buffer *buffer);
enum larder_status string_take(struct arena *arena, const struct key *key,
                               const struct buffer *buffer);

/* The deadline takes the place of options->ttl_ms. */
enum larder_status string_put_until(struct arena *arena, const struct key *key, const void *value,
                                    size_t length, const struct larder_put_options *options,
                                    uint64_t deadline);

static inline enum larder_status string_put(struct arena *arena, const struct key *key,
                                            const void *value, size_t length,
                                            const struct larder_put_options *options)
{
    return string_put_until(arena, key, value, length, options,
                            options->ttl_ms ? clock_deadline(options->ttl_ms) : 0);
}

/* Where a swap puts the value that it replaces. */
struct old_value {
    struct buffer buffer;
    bool *found;
};

enum larder_status string_swap(struct arena *arena, const struct key *key, const void *value,
                               size_t length, const struct larder_put_options *options,
                               const struct old_value *old);

/*
 * As write_put(), for a string whose plain body may be of any length. It is compressed or chained
 * as a set's would be.
 */
enum larder_status string_write(struct write *write, struct record *draft);

enum larder_status string_append(struct arena *arena, const struct key *key, const void *more,
                                 size_t more_length, size_t *length);
enum larder_status string_incr(struct arena *arena, const struct key *key, int64_t delta,
                               const struct larder_incr_options *options, int64_t *result);
enum larder_status string_incr_float(struct arena *arena, const struct key *key, double delta,
                                     const struct larder_incr_options *options, double *result);

/* The state of one read across its retries. Zero it first, and release its pin at the end. */
struct reader {
    unsigned losses;
    struct reader_pin reader_pin;
};

/* Describes and copies the snapshot's string. Gives AGAIN if the snapshot is no longer valid. */
enum larder_status string_copy(struct arena *arena, const struct snapshot *snapshot,
                               struct reader *reader, const struct buffer *buffer);

/* The same for the live item that store_look() found. It freezes a cell first. */
enum larder_status string_copy_found(struct write *write, const struct buffer *buffer);

#endif
