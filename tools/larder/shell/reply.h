/* A command's reply. It is buffered until complete, so that an error can still replace it. */
#ifndef SHELL_REPLY_H
#define SHELL_REPLY_H

#include <stdio.h>

#include "cli/buffer.h"

enum { REPLY_TEXT_MAX = 2048 }; /* Formatted text is truncated to this length. */

enum reply_kind {
    REPLY_NIL,
    REPLY_INTEGER,
    REPLY_BYTES,
    REPLY_STATUS, /* A status word, such as OK. */
    REPLY_ERROR,
    REPLY_PAGE, /* The shell's own lines of text, printed unquoted. */
};

struct reply {
    enum {
        REPLY_SINGLE, /* One part, or several of the kind REPLY_PAGE. */
        REPLY_ARRAY,
        REPLY_SCAN, /* The cursor, and an array. */
    } shape;
    uint64_t cursor;
    size_t count, used;
    struct buffer parts, bytes;
};

/* Empties the reply, and keeps its memory. */
void reply_reset(struct reply *reply);
void reply_free(struct reply *reply);

/* Each adds a part. */
void reply_add(struct reply *reply, enum reply_kind kind, const void *bytes, size_t length);
void reply_format(struct reply *reply, enum reply_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void reply_bytes(struct reply *reply, const void *bytes, size_t length); /* NULL is nil. */
void reply_nil(struct reply *reply);
void reply_ok(struct reply *reply);
void reply_integer(struct reply *reply, int64_t number);
void reply_count(struct reply *reply, uint64_t count);
void reply_score(struct reply *reply, double score);

/* As redis-cli prints into a pipe: the bare bytes, a part a line. */
void reply_print_raw(const struct reply *reply, FILE *out);

/* As it prints on a terminal: numbered, quoted and escaped. */
void reply_print_decorated(const struct reply *reply, FILE *out);

#endif
