#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "cli/open.h"
#include "shell/input.h"
#include "shell/print.h"
#include "shell/replay.h"
#include "verbs/info.h"

struct shell {
    struct host host;
    struct session session;
    struct request request;
    struct reply reply;
    struct words typed;
    void (*print)(const char *reply, FILE *out);
    bool interactive;
    uint64_t in_resp, refused; /* The commands that came in RESP, and how many of those failed. */
};

/* Opens a cache, read-only if need be. */
static struct database open_database(const struct args *args, const char *name)
{
    struct larder_options options = {.creation = LARDER_CREATE_NEVER,
                                     .owner = args_text(args, "owner")};
    const char *why = "this shell was started with --read-only";
    struct database database = {name};

    if (!args_text(args, "read-only")) {
        enum larder_status status = larder_open(name, &options, &database.cache);

        if (status != LARDER_DENIED) {
            must_reach(name, status);
            return database;
        }
        why = larder_last_error();
    }
    database.why_read_only = formatted("%s", why);
    database.cache = open_existing(name, options.owner, true);
    return database;
}

/* With no server, the uptime is the cache's, and the clients are the processes that have it open.
 */
static void describe(struct request *r, const char *section)
{
    uint64_t now = (uint64_t)time(NULL);
    struct larder_info info = {0};
    size_t others = 0;

    if (strcmp(section, "Server") == 0 && done(r, larder_info(r->cache, &info)))
        info_number(r, "uptime_in_seconds", now - MIN(now, info.created));
    if (strcmp(section, "Clients") == 0 && done(r, larder_attached(r->cache, NULL, 0, &others)))
        info_number(r, "connected_clients", others + 1);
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

/* A file must not go on in the wrong cache, where its keys would overwrite those of another
 * database. */
static void check_select(const struct shell *shell)
{
    const struct request *r = &shell->request;
    int64_t number;

    if (!shell->interactive && r->words.count == 2 && word_is(r, 0, "select") &&
        word_read_integer(&r->words.at[1], &number) && number >= shell->host.count)
        fail("the input selects database %jd, so the rest was not run; name a cache for each "
             "database "
             "from 0 to that one: larder shell NAME NAME...",
             (intmax_t)number);
}

static bool answer(struct shell *shell)
{
    check_select(shell);
    reply_cut(&shell->reply, 0);
    session_answer(&shell->request, NULL);
    shell->print(shell->reply.buffer.bytes, stdout);
    return !reply_has_error(shell->reply.buffer.bytes);
}

/* An append-only file begins with SELECT. */
static void obey_words(struct shell *shell, struct words words)
{
    if (!words.count)
        return;
    shell->request.words = words;
    if (!shell->in_resp++ && word_is(&shell->request, 0, "select")) {
        shell->host.map_date = replay_map_date;
        atexit(replay_end);
    }
    shell->refused += !answer(shell);
}

/* Gives false if the line asks to leave. */
static bool obey_line(struct shell *shell, char *line)
{
    struct request *r = &shell->request;

    if (!words_split(&shell->typed, line)) {
        puts("Invalid argument(s)");
        return true;
    }
    r->words = shell->typed;
    if (!r->words.count)
        return true;
    if (word_is(r, 0, "quit") || word_is(r, 0, "exit"))
        return false;

    long repeats = take_repeats(&r->words);
    if (!repeats)
        puts("Invalid redis-cli repeat command option value.");
    for (; repeats > 0 && !ferror(stdout); repeats--)
        answer(shell);
    return true;
}

static void converse(struct shell *shell, struct input *input)
{
    struct entry entry;

    while (input->read(input, &entry)) {
        if (!entry.line)
            obey_words(shell, entry.words);
        else if (!obey_line(shell, entry.line))
            break;
    }
    input->close(input);
    replay_end();
    if (shell->session.multi.open && !shell->interactive)
        fail("the input ends after MULTI with no EXEC, so those commands were not run");
    if (shell->refused)
        fail("%ju of the %ju commands in RESP were refused; the output has their errors",
             (uintmax_t)shell->refused, (uintmax_t)shell->in_resp);
}

static enum exit_status run(const struct args *args)
{
    struct shell shell = {
        .host = {allocated(calloc((size_t)args->count, sizeof(struct database))),
                 (unsigned)args->count, describe},
        .session = {&shell.host},
        .request = {.session = &shell.session, .reply = &shell.reply, .waiting = WAIT_HERE},
        .reply = {.pages = true},
        .print = isatty(STDOUT_FILENO) ? print_decorated : print_raw,
        .interactive = isatty(STDIN_FILENO),
    };

    for (int n = 0; n < args->count; n++)
        shell.host.databases[n] = open_database(args, args->operands[n]);
    verbs_start();
    converse(&shell, shell.interactive ? editor_open(args->operands[0]) : stream_open());

    multi_discard(&shell.session.multi);
    request_free(&shell.request);
    free(shell.reply.buffer.bytes);
    free(shell.typed.at);
    for (int n = 0; n < args->count; n++) {
        larder_close(shell.host.databases[n].cache);
        free(shell.host.databases[n].why_read_only);
    }
    free(shell.host.databases);
    return EXIT_DONE;
}

const struct command shell_command = {
    .name = "shell",
    .operands = "NAME [NAME...]",
    .least = 1,
    .most = DATABASES_MAX,
    .summary = "Run Redis commands, typed or piped, one a line.",
    .details = "It has commands for strings, keys, hashes, lists, sets and sorted sets; HELP\n"
               "lists them. Words are quoted as in redis-cli. Into a pipe it prints what\n"
               "redis-cli does, so a command's error is a reply and the exit status is still 0.\n"
               "It also reads commands in RESP, as in an append-only file, and then any error\n"
               "makes the status 2. SELECT 1 is the second cache that is named, and so on.\n"
               "On a terminal, Tab completes a command and Ctrl-R searches the history.\n"
               "If the cache may only be read, commands that write are refused.",
    .flags = {{"read-only", NULL, "Refuse writes; leave counters and eviction order alone."},
              OWNER_FLAG},
    .examples = {"larder shell pages", "echo 'ZADD scores 7 ada' | larder shell pages",
                 "echo 'HGETALL session:1' | larder shell pages --read-only"},
    .run = run,
};
