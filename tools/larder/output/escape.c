#include "output/escape.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "cli/fail.h"

/* These count as printable, yet they reorder the text around them. */
static bool changes_direction(wchar_t c)
{
    return c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* The bytes in the next character if it may be shown as it is, or else 0. */
static size_t printable_length(const char *at, size_t left)
{
    unsigned char byte = (unsigned char)*at;
    wchar_t c;

    if (byte < 0x80)
        return byte >= ' ' && byte <= '~' && byte != '\\';
    size_t length = mbrtowc(&c, at, left, &(mbstate_t){0});
    return length <= left && iswprint((wint_t)c) && !changes_direction(c) ? length : 0;
}

void escape_print(FILE *out, const void *bytes, size_t length)
{
    static const char named[] = "\n\r\t\a\b\\", names[] = "nrtab\\";
    const char *at = bytes, *end = at + length;

    while (at < end) {
        const char *run = at;

        for (size_t step; at < end && (step = printable_length(at, (size_t)(end - at)));)
            at += step;
        fwrite(run, 1, (size_t)(at - run), out);
        if (at == end)
            break;

        const char *known = memchr(named, *at, sizeof named - 1);
        if (known)
            fprintf(out, "\\%c", names[known - named]);
        else
            fprintf(out, "\\x%02x", (unsigned char)*at);
        at++;
    }
}

char *escaped(const void *bytes, size_t length)
{
    char *text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));

    escape_print(out, bytes, length);
    fclose(out);
    return allocated(text);
}

void escape_print_quoted(FILE *out, const char *bytes, size_t length)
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
