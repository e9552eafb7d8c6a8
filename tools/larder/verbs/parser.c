#include "verbs/parser.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/fail.h"

#define NOT_A_NUMBER INT64_MIN

enum { HEADER_MAX = 32 };

const struct parser_limits usual_limits = {4 << 20, LARDER_VALUE_MAX, 64 << 10};

void parser_free(struct parser *parser)
{
    free(parser->input.bytes);
    free(parser->words.at);
    *parser = (struct parser){0};
}

static void move_to_front(struct parser *parser)
{
    memmove(parser->input.bytes, parser->input.bytes + parser->start, parser_held(parser));
    parser->at -= parser->start;
    parser->end -= parser->start;
    parser->start = 0;
}

static uintptr_t place_of_command(const struct parser *parser)
{
    return (uintptr_t)parser->input.bytes + parser->start;
}

/* Points the words at where their command is now. */
static void follow_command(struct parser *parser, uintptr_t before)
{
    char *start = parser->input.bytes + parser->start;

    for (size_t n = 0; (uintptr_t)start != before && n < parser->words.count; n++)
        parser->words.at[n].bytes = start + ((uintptr_t)parser->words.at[n].bytes - before);
}

char *parser_space(struct parser *parser, size_t length)
{
    uintptr_t before = place_of_command(parser);

    /* Moving no more than has been used up keeps the cost in proportion to the input. */
    if (parser->start && parser->start >= parser_held(parser))
        move_to_front(parser);
    buffer_reserve(&parser->input, parser->end + length);
    follow_command(parser, before);
    return parser->input.bytes + parser->end;
}

void parser_trim(struct parser *parser, size_t kept)
{
    uintptr_t before = place_of_command(parser);
    struct words *words = &parser->words;

    if (parser->input.size > kept && parser_held(parser) < parser->input.size / 4) {
        move_to_front(parser);
        buffer_grow(&parser->input, parser->end);
        follow_command(parser, before);
    }
    if (words->capacity * sizeof *words->at > kept && words->count < words->capacity / 4) {
        words->capacity = words->count + 1;
        words->at = allocated(reallocarray(words->at, words->capacity, sizeof *words->at));
    }
}

__attribute__((format(printf, 2, 3))) static enum parsed malformed(struct parser *parser,
                                                                   const char *format, ...)
{
    va_list values;

    va_start(values, format);
    vsnprintf(parser->error, sizeof parser->error, format, values);
    va_end(values);
    return PARSED_ERROR;
}

static enum parsed next_line(struct parser *parser, size_t most)
{
    char *start = parser->input.bytes + parser->at;
    size_t length = parser->end - parser->at;
    char *end = memchr(start + parser->seen, '\n', length - parser->seen);

    parser->seen = end ? 0 : length;
    if ((end ? (size_t)(end - start) : length) > most)
        return malformed(parser, "too big inline request; the limit is %zu bytes", most);
    if (!end)
        return PARSED_NOTHING;
    *end = '\0';
    parser->line = start;
    parser->at += (size_t)(end - start) + 1;
    return PARSED_LINE;
}

/* Reads the line of "*3" or "$5" at `at`, and gives its length, or 0 if it has not all come. */
static size_t read_header(const struct parser *parser, int64_t *number)
{
    const char *start = parser->input.bytes + parser->at;
    size_t available = parser->end - parser->at, length = 1;

    while (length < MIN(available, HEADER_MAX) && start[length] != '\n')
        length++;
    if (length == available)
        return 0;
    if (length == HEADER_MAX || start[length - 1] != '\r' ||
        !word_read_integer(&(struct larder_member){start + 1, length - 2}, number))
        *number = NOT_A_NUMBER;
    return length + 1;
}

static enum parsed next_words(struct parser *parser, size_t most)
{
    while (parser->words.count < parser->expected) {
        char *start = parser->input.bytes + parser->at;
        int64_t length = 0;

        if (parser->at == parser->end)
            return PARSED_NOTHING;
        if (*start != '$')
            return malformed(parser, "expected '$', got '%c'",
                             isprint((unsigned char)*start) ? *start : '?');

        size_t header = read_header(parser, &length);
        if (!header)
            return PARSED_NOTHING;
        if (length < 0)
            return malformed(parser, "invalid bulk length");
        if ((uint64_t)length > most)
            return malformed(parser, "invalid bulk length; the limit is %zu bytes", most);
        if (parser->end - parser->at < header + (size_t)length + 2)
            return PARSED_NOTHING;

        char *end = start + header + length;
        if (end[0] != '\r' || end[1] != '\n')
            return malformed(parser,
                             "a bulk string is not followed by CRLF; its length must count bytes");
        *end = '\0';
        words_add(&parser->words, start + header, (size_t)length);
        parser->at += header + (size_t)length + 2;
    }
    parser->expected = 0;
    return PARSED_WORDS;
}

enum parsed parser_next(struct parser *parser, const struct parser_limits *limits)
{
    int64_t count = 0;

    if (!parser->expected) {
        if (parser->at == parser->end)
            return PARSED_NOTHING;
        if (parser->input.bytes[parser->at] != '*')
            return next_line(parser, limits->line_bytes);

        size_t header = read_header(parser, &count);
        if (!header)
            return PARSED_NOTHING;
        if (count == NOT_A_NUMBER)
            return malformed(parser, "invalid multibulk length; it is a number, and then CRLF");
        if (count > (int64_t)limits->words)
            return malformed(parser, "invalid multibulk length; the limit is %zu", limits->words);
        parser->at += header;
        parser->expected = (size_t)MAX(count, 0);
    }
    return next_words(parser, limits->word_bytes);
}
