/* Replies in Redis's protocol, RESP2 or RESP3: writing them, and reading them back. */
#ifndef VERBS_REPLY_H
#define VERBS_REPLY_H

#include "cli/buffer.h"

enum {
    REPLY_TEXT_MAX = 2048, /* Formatted text is truncated to this length. */
    REPLY_MAX = 1 << 30,
};

/* Each kind's first byte. Those after REPLY_ARRAY exist only in RESP3. */
enum reply_kind {
    REPLY_STATUS = '+',
    REPLY_ERROR = '-',
    REPLY_INTEGER = ':',
    REPLY_BYTES = '$',
    REPLY_ARRAY = '*',
    REPLY_NIL = '_',
    REPLY_DOUBLE = ',',
    REPLY_PAGE = '=', /* Lines of text, to be shown as they are. */
    REPLY_MAP = '%',
    REPLY_SET = '~',
    REPLY_PUSH = '>',
};

/* Any number of replies, end to end. Starts zeroed, which is RESP2. */
struct reply {
    struct buffer buffer; /* The owner frees its bytes. */
    size_t length;
    bool resp3;
    bool pages;                      /* Use REPLY_PAGE even in RESP2. */
    bool overflowed;                 /* Something was left out, for REPLY_MAX or may_grow(). */
    bool (*may_grow)(size_t length); /* If set, it is asked before the buffer grows. */
};

/* Drops all from an offset on. */
static inline void reply_cut(struct reply *reply, size_t length)
{
    reply->length = length;
    reply->overflowed = false;
}

/* Adds bytes that are already in the protocol, or are part of a page. */
void reply_raw(struct reply *reply, const void *bytes, size_t length);
void reply_printf(struct reply *reply, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A status or an error. Line breaks in the text become spaces. */
void reply_line(struct reply *reply, enum reply_kind kind, const char *text);

void reply_bytes(struct reply *reply, const void *bytes, size_t length); /* NULL is nil. */
void reply_text(struct reply *reply, const char *text);
void reply_nil(struct reply *reply);
void reply_nil_array(struct reply *reply);
void reply_ok(struct reply *reply);
void reply_integer(struct reply *reply, int64_t number);
void reply_count(struct reply *reply, uint64_t count);
void reply_score(struct reply *reply, double score);
void reply_score_text(struct reply *reply, double score); /* As bytes, even in RESP3. */

/* Begins an array, a set, a push or a map of `count` pairs. In RESP2, each is an array. */
void reply_begin(struct reply *reply, enum reply_kind kind, size_t count);

/* The same afterwards, for parts that were added from the offset `start` on. */
void reply_enclose(struct reply *reply, size_t start, enum reply_kind kind, size_t count);

/* Moves the bytes from `end` on, which are at most three headers, to the offset `start`. */
void reply_move_ahead(struct reply *reply, size_t start, size_t end);

/* Makes a page of the text from the offset `start` on. */
void reply_enclose_page(struct reply *reply, size_t start);

/* A reply or, if that is an array or its like, only its header. A nil of any form is REPLY_NIL. */
struct part {
    enum reply_kind kind;
    const char *bytes; /* Its text, which a carriage return follows. */
    size_t length;
    size_t count; /* How many replies follow as its elements. A map has two for each pair. */
};

/* Reads what the functions above wrote, and steps past it. */
struct part reply_read(const char **at);

/* Whether a reply is an error, or has one among its elements. */
bool reply_has_error(const char *reply);

#endif
