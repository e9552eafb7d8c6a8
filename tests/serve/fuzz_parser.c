/*
 * Gives the parser arbitrary bytes. It must find the same commands however they are cut into reads,
 * also if more bytes come while a command is in hand, and find them again in their own RESP.
 */
#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "verbs/parser.h"
#include "verbs/reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct feeder {
    struct parser parser;
    const uint8_t *data;
    size_t left, step;
};

static bool feed(struct feeder *it)
{
    size_t length = MIN(it->step, it->left);

    memcpy(parser_space(&it->parser, length), it->data, length);
    it->parser.end += length;
    it->data += length;
    it->left -= length;
    return length;
}

/* Gives the commands in RESP, as far as the first error. */
static struct reply commands_in(const void *data, size_t size, size_t step)
{
    const struct parser_limits limits = {64, 100, 100};
    struct feeder it = {.data = data, .left = size, .step = step};
    const struct words *words = &it.parser.words;
    struct reply found = {0};

    buffer_reserve(&found.buffer, 0);
    for (enum parsed parsed; (parsed = parser_next(&it.parser, &limits)) != PARSED_ERROR;) {
        if (parsed == PARSED_NOTHING && feed(&it))
            continue;
        if (parsed == PARSED_NOTHING ||
            (parsed == PARSED_LINE && !words_split(&it.parser.words, it.parser.line)))
            break;
        feed(&it);
        parser_trim(&it.parser, 0);
        reply_begin(&found, REPLY_ARRAY, words->count);
        for (size_t n = 0; n < words->count; n++) {
            assert(((const char *)words->at[n].bytes)[words->at[n].length] == '\0');
            reply_bytes(&found, words->at[n].bytes, words->at[n].length);
        }
        parser_drop(&it.parser);
    }
    parser_free(&it.parser);
    return found;
}

static void assert_same(const struct reply *wanted, struct reply found)
{
    assert(found.length == wanted->length);
    assert(memcmp(found.buffer.bytes, wanted->buffer.bytes, found.length) == 0);
    free(found.buffer.bytes);
}

/* The first byte is the length of a read. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;

    struct reply whole = commands_in(data + 1, size - 1, size);
    assert_same(&whole, commands_in(data + 1, size - 1, 1 + *data % 16));
    assert_same(&whole, commands_in(whole.buffer.bytes, whole.length, 7));
    free(whole.buffer.bytes);
    return 0;
}
