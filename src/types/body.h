/*
 * The body of a string's record is either the plain bytes or, with OPTION_COMPRESSED:
 *
 *   | the plain length: 4 | an LZ4 block |
 */
#ifndef TYPES_BODY_H
#define TYPES_BODY_H

#include "log/record.h"

#define PACKED_MAX 16384 /* The longest compressed body. It is built on the stack. */

/* Should a string of this length be compressed? Counters are too short ever to be. */
static inline bool body_worth_packing(const struct arena *arena, uint64_t length)
{
    uint64_t above = shared_load(&arena_header(arena)->compress_above);

    return above && length > above && length >= 32;
}

/*
 * Compresses as much of the input as fits in `capacity` bytes, and sets *length to how much that
 * is. Returns the size of the body, or 0 if compressing saves nothing.
 */
size_t body_pack(const void *plain, size_t *length, unsigned char *body, size_t capacity);

/* The length of the string once it is decompressed. */
static inline size_t body_length(const struct record *record)
{
    uint32_t length = 0;

    if (!(record->options & OPTION_COMPRESSED))
        return record->body_len;
    if (record->body_len >= sizeof length)
        shared_read(&length, record->body, sizeof length);
    return length;
}

/*
 * Copies out the string. `length` is from body_length(), and is never exceeded. Returns false if
 * the body is malformed.
 */
bool body_unpack(const struct record *record, void *plain, size_t length);

#endif
