/* The lowest layer of a snapshot: its bytes and numbers, their checksum, and the first failure. */
#ifndef RDB_INPUT_H
#define RDB_INPUT_H

#include <stdio.h>

#include "cli/buffer.h"
#include "cli/units.h"

enum { RDB_BUFFER_BYTES = 128 << 10 };

/* The bytes that are in memory and not yet read. */
struct rdb_window {
    const unsigned char *at, *end;
    uint64_t end_offset;
};

/*
 * Errors are sticky: after one, every read gives zeros, so a caller need check only before it acts
 * and in its loops. Set the files, and zero the rest.
 */
struct rdb_input {
    struct rdb_window window;
    struct rdb_window suspended; /* The file's, while the window is on a decompressed node. */
    FILE *file;
    FILE *copy;        /* If set, whatever is read is also written here. */
    uint64_t checksum; /* Of all that came before the buffer. */
    size_t buffered;
    uint64_t keys, record_offset;           /* How far the reader has got, for messages. */
    bool checks_lzf;                        /* Even of the strings that it only skips. */
    struct buffer compressed, decompressed; /* The owner frees them. */
    char problem[1500]; /* To follow the file's name in a message. Empty while all is well. */
    unsigned char buffer[RDB_BUFFER_BYTES];
};

/* Records a failure, unless there is an earlier one. */
void rdb_fail(struct rdb_input *in, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Such as "12 keys". */
struct label rdb_keys_label(uint64_t keys);

/* Fails because something, such as "a listpack", is not valid. */
void rdb_malformed(struct rdb_input *in, const char *what);

static inline bool rdb_sound(const struct rdb_input *in)
{
    return !*in->problem;
}

/* Counts a loop down. The count may be a lie, so a failure ends the loop too. */
static inline bool rdb_next_of(const struct rdb_input *in, uint64_t *left)
{
    return rdb_sound(in) && (*left)-- > 0;
}

/* Of the next byte, in the file or in the decompressed node. */
static inline uint64_t rdb_offset(const struct rdb_input *in)
{
    return in->window.end_offset - ((uintptr_t)in->window.end - (uintptr_t)in->window.at);
}

/* Whether the file has another byte. If so, it is in the window. */
bool rdb_has_more(struct rdb_input *in);

/* As rdb_has_more(), but the end is a failure. */
bool rdb_need_more(struct rdb_input *in);

static inline unsigned rdb_byte(struct rdb_input *in)
{
    return in->window.at != in->window.end || rdb_need_more(in) ? *in->window.at++ : 0;
}

/* Copies the next bytes, or only skips them if `to` is NULL. */
void rdb_bytes(struct rdb_input *in, void *to, uint64_t length);

/* Integers of 1 to 8 bytes. */
uint64_t rdb_little_endian(struct rdb_input *in, unsigned width);
uint64_t rdb_big_endian(struct rdb_input *in, unsigned width);
int64_t rdb_signed(struct rdb_input *in, unsigned width);

/*
 * The format's variable-length number, given its first byte:
 *
 *   00xxxxxx              6 bits
 *   01xxxxxx xxxxxxxx    14 bits, big-endian as are the rest
 *   10000000 + 4 bytes
 *   10000001 + 8 bytes
 */
uint64_t rdb_long_number(struct rdb_input *in, unsigned first);

static inline uint64_t rdb_number(struct rdb_input *in)
{
    unsigned first = rdb_byte(in);

    return first < 0x40 ? first : rdb_long_number(in, first);
}

void rdb_skip_numbers(struct rdb_input *in, unsigned count);

/* A time of expiry as dump_item has it. Redis's "never" is -1, and its 0 is long past. */
static inline uint64_t rdb_deadline(int64_t ms)
{
    return ms == -1 ? 0 : ms < 1 ? 1 : (uint64_t)ms;
}

/* The checksum of the file up to the next byte. */
uint64_t rdb_checksum(const struct rdb_input *in);

/* Reads from these bytes in place of the file, until rdb_resume(). */
void rdb_divert(struct rdb_input *in, const void *bytes, size_t length);
void rdb_resume(struct rdb_input *in);

#endif
