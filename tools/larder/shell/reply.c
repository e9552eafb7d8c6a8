#include "shell/reply.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/fail.h"
#include "output/escape.h"

struct part {
    enum reply_kind kind;
    size_t offset, length;
};

static struct part *part_at(const struct reply *reply, size_t index)
{
    return (struct part *)reply->parts.bytes + index;
}

void reply_reset(struct reply *reply)
{
    *reply = (struct reply){.parts = reply->parts, .bytes = reply->bytes};
}

void reply_free(struct reply *reply)
{
    free(reply->parts.bytes);
    free(reply->bytes.bytes);
}

void reply_add(struct reply *reply, enum reply_kind kind, const void *bytes, size_t length)
{
    buffer_reserve(&reply->parts, (reply->count + 1) * sizeof(struct part));
    buffer_reserve(&reply->bytes, reply->used + length);
    *part_at(reply, reply->count++) = (struct part){kind, reply->used, length};
    memcpy(reply->bytes.bytes + reply->used, bytes, length);
    reply->used += length;
}

void reply_format(struct reply *reply, enum reply_kind kind, const char *format, ...)
{
    char text[REPLY_TEXT_MAX];
    va_list values;

    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    reply_add(reply, kind, text, strlen(text));
}

void reply_bytes(struct reply *reply, const void *bytes, size_t length)
{
    if (bytes)
        reply_add(reply, REPLY_BYTES, bytes, length);
    else
        reply_nil(reply);
}

void reply_nil(struct reply *reply)
{
    reply_add(reply, REPLY_NIL, "", 0);
}

void reply_ok(struct reply *reply)
{
    reply_add(reply, REPLY_STATUS, "OK", 2);
}

void reply_integer(struct reply *reply, int64_t number)
{
    reply_format(reply, REPLY_INTEGER, "%" PRId64, number);
}

void reply_count(struct reply *reply, uint64_t count)
{
    reply_format(reply, REPLY_INTEGER, "%" PRIu64, count);
}

void reply_score(struct reply *reply, double score)
{
    reply_format(reply, REPLY_BYTES, "%.17g", score);
}

void reply_print_raw(const struct reply *reply, FILE *out)
{
    if (reply->shape == REPLY_SCAN)
        fprintf(out, "%" PRIu64 "\n", reply->cursor);
    if (reply->shape != REPLY_SINGLE && !reply->count)
        fputc('\n', out);
    for (size_t i = 0; i < reply->count; i++) {
        const struct part *part = part_at(reply, i);

        fwrite(reply->bytes.bytes + part->offset, 1, part->length, out);
        if (part->kind != REPLY_PAGE)
            fputs(part->kind == REPLY_ERROR ? "\n\n" : "\n", out);
    }
}

/* Quotes bytes so that they can be typed back into the shell. */
static void print_quoted(const char *bytes, size_t length, FILE *out)
{
    const char *end = bytes + length;

    fputc('"', out);
    for (const char *quote; (quote = memchr(bytes, '"', (size_t)(end - bytes)));) {
        escape_print(out, bytes, (size_t)(quote - bytes));
        fputs("\\\"", out);
        bytes = quote + 1;
    }
    escape_print(out, bytes, (size_t)(end - bytes));
    fputc('"', out);
}

static void print_part(const struct reply *reply, const struct part *part, FILE *out)
{
    static const char *const labels[] = {[REPLY_NIL] = "(nil)",
                                         [REPLY_INTEGER] = "(integer) ",
                                         [REPLY_STATUS] = "",
                                         [REPLY_ERROR] = "(error) "};
    const char *bytes = reply->bytes.bytes + part->offset;

    if (part->kind == REPLY_PAGE) {
        fwrite(bytes, 1, part->length, out);
        return;
    }
    if (part->kind == REPLY_BYTES) {
        print_quoted(bytes, part->length, out);
    } else {
        fputs(labels[part->kind], out);
        escape_print(out, bytes, part->length);
    }
    fputc('\n', out);
}

void reply_print_decorated(const struct reply *reply, FILE *out)
{
    int width = snprintf(NULL, 0, "%zu", reply->count), indent = 0;

    if (reply->shape == REPLY_SCAN) {
        fprintf(out, "1) \"%" PRIu64 "\"\n", reply->cursor);
        indent = fprintf(out, "2) ");
    }
    if (reply->shape != REPLY_SINGLE && !reply->count)
        fputs("(empty array)\n", out);
    for (size_t i = 0; i < reply->count; i++) {
        if (reply->shape != REPLY_SINGLE)
            fprintf(out, "%*zu) ", i ? indent + width : width, i + 1);
        print_part(reply, part_at(reply, i), out);
    }
}
