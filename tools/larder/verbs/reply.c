#include "verbs/reply.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_FORMAT "txt:"

enum { HEADER_MAX = sizeof "*-9223372036854775808\r\n" };

/* Makes space at the end, or gives NULL if that would pass the limit. */
static char *space_for(struct reply *reply, size_t length)
{
    size_t needed = reply->length + length;

    if (needed > REPLY_MAX ||
        (needed > reply->buffer.size && reply->may_grow && !reply->may_grow(needed))) {
        reply->overflowed = true;
        return NULL;
    }
    buffer_reserve(&reply->buffer, needed);
    return reply->buffer.bytes + reply->length;
}

/* Writes a number and a line break, and gives their end. printf() would double a GET's cost. */
static char *put_number(char *at, int64_t number)
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    if (number < 0)
        *at++ = '-';
    for (uint64_t left = rest; left >= 10; left /= 10)
        at++;

    char *end = ++at;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    return mempcpy(end, "\r\n", 2);
}

static char *put_header(char *at, enum reply_kind kind, int64_t number)
{
    *at = (char)kind;
    return put_number(at + 1, number);
}

static void add_header(struct reply *reply, enum reply_kind kind, int64_t number)
{
    char *at = space_for(reply, HEADER_MAX);

    if (at)
        reply->length += (size_t)(put_header(at, kind, number) - at);
}

void reply_raw(struct reply *reply, const void *bytes, size_t length)
{
    char *at = space_for(reply, length);

    if (at) {
        memcpy(at, bytes, length);
        reply->length += length;
    }
}

void reply_printf(struct reply *reply, const char *format, ...)
{
    char text[REPLY_TEXT_MAX];
    va_list values;

    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    reply_raw(reply, text, strlen(text));
}

/* It may pass the limit, so that an error can always be given. */
void reply_line(struct reply *reply, enum reply_kind kind, const char *text)
{
    size_t length = strlen(text);

    buffer_reserve(&reply->buffer, reply->length + length + 3);

    char *at = reply->buffer.bytes + reply->length;
    for (*at++ = (char)kind; *text; text++)
        *at++ = (char)(*text == '\r' || *text == '\n' ? ' ' : *text);
    at[0] = '\r';
    at[1] = '\n';
    reply->length += length + 3;
}

void reply_bytes(struct reply *reply, const void *bytes, size_t length)
{
    if (!bytes) {
        reply_nil(reply);
        return;
    }

    char *start = space_for(reply, HEADER_MAX + length + 2);
    if (start) {
        char *end = mempcpy(put_header(start, REPLY_BYTES, (int64_t)length), bytes, length);

        reply->length += (size_t)((char *)mempcpy(end, "\r\n", 2) - start);
    }
}

void reply_text(struct reply *reply, const char *text)
{
    reply_bytes(reply, text, strlen(text));
}

static void add_nil(struct reply *reply, enum reply_kind in_resp2)
{
    if (reply->resp3)
        reply_line(reply, REPLY_NIL, "");
    else
        add_header(reply, in_resp2, -1);
}

void reply_nil(struct reply *reply)
{
    add_nil(reply, REPLY_BYTES);
}

void reply_nil_array(struct reply *reply)
{
    add_nil(reply, REPLY_ARRAY);
}

void reply_ok(struct reply *reply)
{
    reply_raw(reply, "+OK\r\n", 5);
}

void reply_integer(struct reply *reply, int64_t number)
{
    add_header(reply, REPLY_INTEGER, number);
}

void reply_count(struct reply *reply, uint64_t count)
{
    reply_integer(reply, (int64_t)count);
}

static void add_score(struct reply *reply, double score, bool typed)
{
    char text[32];

    if (fabs(score) < 0x1p53 && score == (double)(int64_t)score)
        put_number(text, (int64_t)score)[-2] = '\0';
    else
        snprintf(text, sizeof text, "%.17g", score);
    if (typed)
        reply_line(reply, REPLY_DOUBLE, text);
    else
        reply_text(reply, text);
}

void reply_score(struct reply *reply, double score)
{
    add_score(reply, score, reply->resp3);
}

void reply_score_text(struct reply *reply, double score)
{
    add_score(reply, score, false);
}

void reply_begin(struct reply *reply, enum reply_kind kind, size_t count)
{
    if (reply->resp3)
        add_header(reply, kind, (int64_t)count);
    else
        add_header(reply, REPLY_ARRAY, (int64_t)(kind == REPLY_MAP ? 2 * count : count));
}

void reply_move_ahead(struct reply *reply, size_t start, size_t end)
{
    char *bytes = reply->buffer.bytes, header[3 * HEADER_MAX];
    size_t length = reply->length - end;

    memcpy(header, bytes + end, length);
    memmove(bytes + start + length, bytes + start, end - start);
    memcpy(bytes + start, header, length);
}

void reply_enclose(struct reply *reply, size_t start, enum reply_kind kind, size_t count)
{
    size_t end = reply->length;

    reply_begin(reply, kind, count);
    reply_move_ahead(reply, start, end);
}

void reply_enclose_page(struct reply *reply, size_t start)
{
    size_t end = reply->length, format = reply->resp3 || reply->pages ? strlen(PAGE_FORMAT) : 0;

    add_header(reply, format ? REPLY_PAGE : REPLY_BYTES, (int64_t)(format + end - start));
    reply_raw(reply, PAGE_FORMAT, format);
    reply_move_ahead(reply, start, end);
    reply_raw(reply, "\r\n", 2);
}

struct part reply_read(const char **at)
{
    struct part part = {(enum reply_kind)(*at)[0], *at + 1};
    const char *end = part.bytes;

    while (*end != '\r')
        end++;
    part.length = (size_t)(end - part.bytes);
    *at = end + 2;
    if (!strchr("$=*%~>", (int)part.kind))
        return part;
    if (*part.bytes == '-')
        return (struct part){REPLY_NIL, end};

    size_t number = strtoull(part.bytes, NULL, 10);
    if (part.kind == REPLY_BYTES || part.kind == REPLY_PAGE) {
        size_t format = part.kind == REPLY_PAGE ? strlen(PAGE_FORMAT) : 0;

        *at += number + 2;
        return (struct part){part.kind, end + 2 + format, number - format};
    }
    return (struct part){part.kind, end, 0, part.kind == REPLY_MAP ? 2 * number : number};
}

bool reply_has_error(const char *reply)
{
    for (size_t left = 1; left > 0; left--) {
        struct part part = reply_read(&reply);

        if (part.kind == REPLY_ERROR)
            return true;
        left += part.count;
    }
    return false;
}
