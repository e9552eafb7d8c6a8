/*
 * The body of a string's record is either the plain bytes or, with OPTION_COMPRESSED:
 *
 *   | the plain length: 4 | an LZ4 block |
 *
 * A counter may have a cell (log/cell.h) instead, which reads as its number in decimal.
 */
#ifndef TYPES_BODY_H
#define TYPES_BODY_H

#include "log/record.h"
#include "types/decimal.h"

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
    char text[DIGITS_MAX];

    if (record_is_cell(record))
        return (size_t)(text + DIGITS_MAX - decimal_format(record->number, text));
    if (!(record->options & OPTION_COMPRESSED))
        return record->body_len;
    if (record->body_len >= sizeof length)
        shared_read(&length, record->body, sizeof length);
    return length;
}

/* Gives a draft this number as its plain body, which is kept in `text`. */
static inline void body_from_number(struct record *draft, int64_t number, char text[DIGITS_MAX])
{
    const char *start = decimal_format(number, text);

    draft->options &= ~OPTION_CELL;
    draft->body = (const unsigned char *)start;
    draft->body_len = (uint32_t)(text + DIGITS_MAX - start);
}

/* If a draft has a cell, gives it a plain body instead. */
static inline void body_as_text(struct record *draft, char text[DIGITS_MAX])
{
    if (record_is_cell(draft))
        body_from_number(draft, draft->number, text);
}

/*
 * Copies out `length` bytes of the string from `offset` on, which must be within body_length().
 * Returns false if the body is malformed.
 */
bool body_unpack_range(const struct record *record, size_t offset, void *plain, size_t length);

/* The same for all of it. `length` is from body_length(), and is never exceeded. */
static inline bool body_unpack(const struct record *record, void *plain, size_t length)
{
    return body_unpack_range(record, 0, plain, length);
}

#endif
