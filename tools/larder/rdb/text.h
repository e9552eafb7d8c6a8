/*
 * A string in a snapshot. Its length is known before its bytes are read, so that the caller can
 * skip one of any length without holding it.
 */
#ifndef RDB_TEXT_H
#define RDB_TEXT_H

#include <string.h>

#include "rdb/input.h"

/* A string whose header has been read. One of the calls below must then consume it. */
struct rdb_text {
    enum { RDB_RAW, RDB_INTEGER, RDB_LZF } form;
    uint64_t length; /* Once decoded. It may be a lie until the text has been consumed. */
    uint64_t stored; /* The bytes of the input that are still to be read. */
    int64_t integer; /* Stands for its decimal digits. */
};

static inline struct rdb_text rdb_raw_text(uint64_t length)
{
    return (struct rdb_text){.form = RDB_RAW, .length = length, .stored = length};
}

struct rdb_text rdb_integer_text(int64_t integer);

/* Reads a string's header. */
struct rdb_text rdb_text(struct rdb_input *in);

/* The general case of rdb_text_read(). */
void rdb_text_decode(struct rdb_input *in, const struct rdb_text *text, char *to);

/* Decodes all of it, or skips it if `to` is NULL. */
static inline void rdb_text_read(struct rdb_input *in, const struct rdb_text *text, char *to)
{
    if (text->form != RDB_RAW || text->length > (size_t)(in->window.end - in->window.at)) {
        rdb_text_decode(in, text, to);
        return;
    }
    if (to)
        memcpy(to, in->window.at, text->length);
    in->window.at += text->length;
}

/* Decodes up to `most` bytes, skips the rest, and gives how many it kept. */
size_t rdb_text_start(struct rdb_input *in, const struct rdb_text *text, char *to, size_t most);

/* Decodes an RDB_LZF text into in->decompressed. */
void rdb_text_decompress(struct rdb_input *in, const struct rdb_text *text);

/* Skips a string, header and all, and gives its length. */
uint64_t rdb_skip_text(struct rdb_input *in);

#endif
