/* Commands from a stream of bytes: RESP's arrays, and lines. */
#ifndef VERBS_PARSER_H
#define VERBS_PARSER_H

#include "cli/buffer.h"
#include "verbs/words.h"

struct parser_limits {
    size_t words, word_bytes, line_bytes;
};

/* For a client that may run commands. */
extern const struct parser_limits usual_limits;

/* The most bytes that may wait, counting the command in hand. The caller checks it. */
enum { PARSER_HELD_MAX = 1 << 30 };

/* Starts zeroed. */
struct parser {
    struct buffer input;
    size_t start; /* Of the command in hand. */
    size_t at;    /* How far it has been parsed. */
    size_t seen;  /* How far from there a line's end has been searched for. */
    size_t end;
    size_t expected; /* The words of the array in hand, or 0. */

    /* These point into the input, and last until parser_drop(). */
    struct words words;
    char *line;

    char error[96];
};

enum parsed {
    PARSED_NOTHING, /* More bytes are needed. */
    PARSED_WORDS,   /* There may be none. */
    PARSED_LINE,    /* It does not start with a star. Its line break is now a zero byte. */
    PARSED_ERROR,   /* Nothing more can be parsed. */
};

/* Gives space for `length` more bytes. Add to `end` as many as were put there. It may move the
 * words. */
char *parser_space(struct parser *parser, size_t length);

enum parsed parser_next(struct parser *parser, const struct parser_limits *limits);

/* Goes on from the command that parser_next() gave. */
static inline void parser_drop(struct parser *parser)
{
    parser->start = parser->at;
    parser->words.count = 0;
}

static inline size_t parser_held(const struct parser *parser)
{
    return parser->end - parser->start;
}

static inline size_t parser_memory(const struct parser *parser)
{
    return parser->input.size + parser->words.capacity * sizeof *parser->words.at;
}

/* Shrinks a buffer that is mostly unused, and larger than `kept`. It may move the words. */
void parser_trim(struct parser *parser, size_t kept);

/* Leaves it as new. */
void parser_free(struct parser *parser);

#endif
