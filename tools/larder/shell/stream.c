#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/fail.h"
#include "dump/format.h"
#include "shell/input.h"
#include "verbs/parser.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define AOF_ANNOTATION "#TS:"

enum { CHUNK_BYTES = 64 << 10, SIGNATURE_BYTES = sizeof "REDIS0010" - 1 };

struct stream {
    struct input input;
    struct parser parser;
    uint64_t commands; /* Counting empty lines. */
    bool begun;
};

/* Flushes the replies before it blocks for input, so that a program can wait for each reply. */
static bool read_more(struct stream *stream)
{
    if (parser_held(&stream->parser) > PARSER_HELD_MAX)
        fail("command %ju is longer than 1G; send the members in several commands",
             (uintmax_t)stream->commands + 1);
    flush_output();

    ssize_t got = read(STDIN_FILENO, parser_space(&stream->parser, CHUNK_BYTES), CHUNK_BYTES);
    if (got < 0)
        fail("standard input cannot be read: %s", strerror(errno));
    stream->parser.end += (size_t)got;
    return got > 0;
}

static bool begins_with(const struct parser *parser, const char *text)
{
    return parser->end >= strlen(text) && memcmp(parser->input.bytes, text, strlen(text)) == 0;
}

/* Refuses what is not commands, as its bytes could spell some. Skips a byte order mark. */
static void vet_start(struct stream *stream)
{
    struct parser *parser = &stream->parser;

    while (parser->end < SIGNATURE_BYTES &&
           !(parser->end && memchr(parser->input.bytes, '\n', parser->end)) && read_more(stream))
        continue;
    if (begins_with(parser, "\xff\xfe") || begins_with(parser, "\xfe\xff"))
        fail("the input is UTF-16; save it as UTF-8");
    if (begins_with(parser, "\x1f\x8b"))
        fail("the input is compressed; pipe it through zcat");
    if (begins_with(parser, "REDIS0") || begins_with(parser, "VALKEY0") ||
        begins_with(parser, DUMP_MAGIC))
        fail("the input is a snapshot or a dump, and not commands; load it with 'larder restore'");
    if (begins_with(parser, BYTE_ORDER_MARK))
        parser->start = parser->at = strlen(BYTE_ORDER_MARK);
    stream->begun = true;
}

/* Gives false at the end. The last line needs no line break. */
static bool fill(struct stream *stream)
{
    struct parser *parser = &stream->parser;

    if (read_more(stream))
        return true;
    if (!parser_held(parser))
        return false;
    if (parser->input.bytes[parser->start] == '*')
        fail("the input ends in the middle of RESP command %ju, which was not run; those before it "
             "were",
             (uintmax_t)stream->commands + 1);
    *parser_space(parser, 1) = '\n';
    parser->end++;
    return true;
}

static bool read_entry(struct input *input, struct entry *entry)
{
    const struct parser_limits limits = {usual_limits.words, usual_limits.word_bytes, SIZE_MAX};
    struct stream *stream = (struct stream *)input;
    struct parser *parser = &stream->parser;
    enum parsed parsed;

    if (!stream->begun)
        vet_start(stream);
    parser_drop(parser);
    while ((parsed = parser_next(parser, &limits)) == PARSED_NOTHING)
        if (!fill(stream))
            return false;
    stream->commands++;
    if (parsed == PARSED_ERROR)
        fail("command %ju starts with '*' but is not valid RESP, so the rest was not run: %s",
             (uintmax_t)stream->commands, parser->error);

    bool is_line =
        parsed == PARSED_LINE && strncmp(parser->line, AOF_ANNOTATION, strlen(AOF_ANNOTATION)) != 0;
    *entry = (struct entry){is_line ? parser->line : NULL, parser->words};
    return true;
}

static void close_stream(struct input *input)
{
    parser_free(&((struct stream *)input)->parser);
    free(input);
}

struct input *stream_open(void)
{
    struct stream *stream = allocated(calloc(1, sizeof *stream));

    stream->input = (struct input){read_entry, close_stream};
    return &stream->input;
}
