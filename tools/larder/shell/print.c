#include "shell/print.h"

#include "output/escape.h"
#include "verbs/reply.h"

void print_raw(const char *reply, FILE *out)
{
    for (size_t left = 1; left > 0; left--) {
        struct part part = reply_read(&reply);

        left += part.count;
        fwrite(part.bytes, 1, part.length, out);
        if (part.kind != REPLY_PAGE && !part.count)
            fputs(part.kind == REPLY_ERROR ? "\n\n" : "\n", out);
    }
}

static const char *label_of(enum reply_kind kind)
{
    switch (kind) {
    case REPLY_NIL:
        return "(nil)";
    case REPLY_INTEGER:
        return "(integer) ";
    case REPLY_ERROR:
        return "(error) ";
    case REPLY_ARRAY:
        return "(empty array)";
    default:
        return "";
    }
}

/* The first line is already indented. */
static void print_nested(const char **at, int indent, FILE *out)
{
    struct part part = reply_read(at);
    int width = snprintf(NULL, 0, "%zu", part.count);

    for (size_t i = 0; i < part.count; i++) {
        fprintf(out, "%*zu) ", i ? indent + width : width, i + 1);
        print_nested(at, indent + width + 2, out);
    }
    if (part.kind == REPLY_PAGE) {
        fwrite(part.bytes, 1, part.length, out);
    } else if (part.kind == REPLY_BYTES) {
        escape_print_quoted(out, part.bytes, part.length);
        fputc('\n', out);
    } else if (!part.count) {
        fputs(label_of(part.kind), out);
        escape_print(out, part.bytes, part.length);
        fputc('\n', out);
    }
}

void print_decorated(const char *reply, FILE *out)
{
    print_nested(&reply, 0, out);
}
