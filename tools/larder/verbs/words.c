#include "verbs/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/fail.h"

/* Decoding never lengthens, so `to` never passes `from`. */
struct decoder {
    char *from, *to;
};

static bool is_hex(char c)
{
    return isxdigit((unsigned char)c);
}

static bool is_space(char c)
{
    return isspace((unsigned char)c);
}

/* Takes what follows a backslash between double quotes. */
static char take_escape(struct decoder *d)
{
    static const char names[] = "nrtba", named[] = "\n\r\t\b\a";
    char c = *d->from++;

    if (c == 'x' && is_hex(d->from[0]) && is_hex(d->from[1])) {
        const char digits[] = {d->from[0], d->from[1], '\0'};

        d->from += 2;
        return (char)strtol(digits, NULL, 16);
    }
    const char *name = strchr(names, c);
    if (name)
        return named[name - names];
    return c;
}

static bool take_quoted(struct decoder *d, char quote)
{
    for (char c; (c = *d->from++) != quote; *d->to++ = c) {
        if (!c)
            return false;
        if (c == '\\' && *d->from && (quote == '"' || *d->from == quote))
            c = take_escape(d);
    }
    return !*d->from || is_space(*d->from);
}

/* A quote may open in the middle of a word, and always closes at its end. */
static bool take_word(struct decoder *d)
{
    while (*d->from && !strchr(" \t\r\n", *d->from)) {
        char c = *d->from++;

        if (c == '"' || c == '\'')
            return take_quoted(d, c);
        *d->to++ = c;
    }
    return true;
}

void words_add(struct words *words, const char *bytes, size_t length)
{
    if (words->count == words->capacity) {
        words->capacity = 2 * words->capacity + 16;
        words->at = allocated(reallocarray(words->at, words->capacity, sizeof *words->at));
    }
    words->at[words->count++] = (struct larder_member){.bytes = bytes, .length = length};
}

int words_compare(const void *one, const void *other)
{
    const struct larder_member *first = one, *second = other;

    if (first->length != second->length)
        return first->length < second->length ? -1 : 1;
    return memcmp(first->bytes, second->bytes, first->length);
}

bool word_read_integer(const struct larder_member *word, int64_t *number)
{
    const char *at = word->bytes, *end = at + word->length;
    int sign = word->length > 1 && *at == '-' ? -1 : 1;

    at += sign < 0;
    if (at == end || (*at == '0' && word->length > 1))
        return false;
    for (*number = 0; at < end; at++)
        if (*at < '0' || *at > '9' || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, sign * (*at - '0'), number))
            return false;
    return true;
}

bool words_split(struct words *words, char *line)
{
    struct decoder d = {.from = line};

    for (words->count = 0;;) {
        while (is_space(*d.from))
            d.from++;
        if (!*d.from)
            return true;

        char *start = d.to = d.from;
        if (!take_word(&d))
            return false;
        d.from += *d.from != '\0';
        *d.to = '\0';
        words_add(words, start, (size_t)(d.to - start));
    }
}
