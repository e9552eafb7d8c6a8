/*
 * Gives the shell arbitrary lines. Each must split into words that survive being shown and typed
 * again, get a reply that shows no control character, and leave the cache sound.
 */
#include <assert.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "cli/fail.h"
#include "shell/print.h"
#include "verbs/session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *shown(const struct reply *reply)
{
    char *text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));

    for (const char *at = reply->buffer.bytes; at < reply->buffer.bytes + reply->length;) {
        print_decorated(at, out);
        for (size_t left = 1; left > 0; left--)
            left += reply_read(&at).count;
    }
    fclose(out);
    return allocated(text);
}

static void check_round_trip(const struct words *words)
{
    struct reply reply = {0};
    struct words again = {0};

    for (size_t i = 0; i < words->count; i++)
        reply_bytes(&reply, words->at[i].bytes, words->at[i].length);

    char *text = shown(&reply);
    bool split = words_split(&again, text);
    assert(split && again.count == words->count);
    for (size_t i = 0; i < words->count; i++) {
        assert(again.at[i].length == words->at[i].length);
        assert(memcmp(again.at[i].bytes, words->at[i].bytes, again.at[i].length + 1) == 0);
    }
    free(text);
    free(again.at);
    free(reply.buffer.bytes);
}

/* Whether the command is slow by design, as its count is huge. */
static bool is_slow(const struct request *r)
{
    return strcasestr(word_text(r, 0), "rand") && r->words.count >= 3 &&
           strtoll(word_text(r, 2), NULL, 10) < -1000;
}

static void try_line(struct request *r, char *line)
{
    if (!words_split(&r->words, line) || !r->words.count || is_slow(r))
        return;
    check_round_trip(&r->words);
    reply_cut(r->reply, 0);
    session_answer(r, NULL);

    char *text = shown(r->reply);
    for (const char *at = text; *at; at++)
        assert((unsigned char)*at >= ' ' || *at == '\n' || (*at == '\r' && at[1] == '\n'));
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct larder *cache;

    if (!cache) {
        setlocale(LC_CTYPE, "C.UTF-8");
        must(larder_open(NULL, &(struct larder_options){.size = LARDER_SIZE_MIN}, &cache));
        verbs_start();
    }

    struct host host = {.databases = &(struct database){.cache = cache}, .count = 1};
    struct session session = {.host = &host};
    struct reply reply = {.pages = true};
    struct request r = {.session = &session, .reply = &reply};
    char *script = allocated(strndup((const char *)data, size));
    for (char *rest = script; rest;) {
        /* A separate allocation lets ASan catch a read past the line's end. */
        char *line = allocated(strdup(strsep(&rest, "\n")));

        try_line(&r, line);
        free(line);
    }
    free(script);
    free(r.words.at);
    free(reply.buffer.bytes);
    multi_discard(&session.multi);
    request_free(&r);
    must(larder_check(cache, NULL, NULL));
    must(larder_clear(cache));
    return 0;
}
