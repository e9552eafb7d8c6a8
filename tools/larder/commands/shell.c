#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/open.h"
#include "shell/input.h"
#include "shell/verbs.h"

typedef void print_fn(const struct reply *reply, FILE *out);

/*
 * Opens the cache, read-only if need be. Gives the reason why it is read-only, for the caller to
 * free, or NULL if it is writable.
 */
static char *open_cache(const struct args *args, struct larder **cache)
{
    struct larder_options options = {.creation = LARDER_CREATE_NEVER,
                                     .owner = args_text(args, "owner")};
    const char *name = args->operands[0], *why = "this shell was started with --read-only";

    if (!args_text(args, "read-only")) {
        enum larder_status status = larder_open(name, &options, cache);

        if (status != LARDER_DENIED) {
            must_reach(name, status);
            return NULL;
        }
        why = larder_last_error();
    }

    char *kept = formatted("%s", why);
    *cache = open_to_read(args);
    return kept;
}

/* Takes the 3 from "3 INCR visits". Gives 1 if there is no such word, and 0 if it is invalid. */
static long take_repeats(struct words *words)
{
    char *end;

    errno = 0;
    long repeats = strtol(words->at[0].bytes, &end, 10);
    if (*end || words->count == 1)
        return 1;
    memmove(words->at, words->at + 1, --words->count * sizeof *words->at);
    return errno == ERANGE || repeats < 0 ? 0 : repeats;
}

/* Gives false if the line asks to leave. */
static bool obey(struct request *r, char *line, print_fn *print)
{
    if (!words_split(&r->words, line)) {
        puts("Invalid argument(s)");
        return true;
    }
    if (!r->words.count)
        return true;
    if (word_is(r, 0, "quit") || word_is(r, 0, "exit"))
        return false;

    long repeats = take_repeats(&r->words);
    if (!repeats)
        puts("Invalid redis-cli repeat command option value.");
    for (; repeats > 0 && !ferror(stdout); repeats--) {
        verb_answer(r);
        print(&r->reply, stdout);
    }
    return true;
}

static enum exit_status run(const struct args *args)
{
    print_fn *print = isatty(STDOUT_FILENO) ? reply_print_decorated : reply_print_raw;
    struct request r = {0};
    char *why_read_only = open_cache(args, &r.cache), *line;
    struct input *input = isatty(STDIN_FILENO) ? editor_open(args->operands[0]) : script_open();

    r.why_read_only = why_read_only;
    while ((line = input->read(input)) && obey(&r, line, print))
        continue;
    input->close(input);
    request_free(&r);
    larder_close(r.cache);
    free(why_read_only);
    return EXIT_DONE;
}

const struct command shell_command = {
    .name = "shell",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Run Redis commands, typed or piped, one a line.",
    .details = "It has commands for strings, keys, hashes, lists, sets and sorted sets; HELP\n"
               "lists them. Words are quoted as in redis-cli. Into a pipe it prints what\n"
               "redis-cli does, so a command's error is a reply and the exit status is still 0.\n"
               "On a terminal, Tab completes a command and Ctrl-R searches the history.\n"
               "If the cache may only be read, commands that write are refused.",
    .flags = {{"read-only", NULL, "Refuse writes; leave counters and eviction order alone."},
              OWNER_FLAG},
    .examples = {"larder shell pages", "echo 'ZADD scores 7 ada' | larder shell pages",
                 "echo 'HGETALL session:1' | larder shell pages --read-only"},
    .run = run,
};
