/* The verbs on whole caches, and those that need no key at all. */
#include <time.h>

#include "verbs/info.h"
#include "verbs/scans.h"
#include "verbs/session.h"

static void flush(struct request *r)
{
    const struct host *host = r->session->host;

    if (r->words.count > 2 ||
        (r->words.count == 2 && !word_is(r, 1, "sync") && !word_is(r, 1, "async")))
        refuse_syntax(r);
    for (unsigned n = 0; n < host->count; n++)
        if (r->verb->how || n == r->session->database)
            done(r, larder_clear(host->databases[n].cache));
    reply_ok(r->reply);
}

void run_select(struct request *r)
{
    int64_t number = word_integer(r, 1);

    if (number < 0 || number >= r->session->host->count)
        refuse(r, "ERR DB index is out of range");
    r->session->database = (unsigned)number;
    reply_ok(r->reply);
}

static void echo(struct request *r)
{
    if (r->words.count > 2)
        refuse_arity(r);
    if (r->words.count == 2)
        reply_bytes(r->reply, WORD(r, 1));
    else
        reply_line(r->reply, REPLY_STATUS, "PONG");
}

static void tell_time(struct request *r)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    reply_begin(r->reply, REPLY_ARRAY, 2);
    reply_text(r->reply, label("%jd", (intmax_t)now.tv_sec).text);
    reply_text(r->reply, label("%ld", now.tv_nsec / 1000).text);
}

const struct verb whole_verbs[] = {
    {"select", 1, 1, NO_SCRIPT, NO_KEY, "index", run_select},
    {"dbsize", 0, 0, READS | EVERY_KEY, NO_KEY, "", run_dbsize},
    {"flushdb", 0, MANY, WRITES | EVERY_KEY, NO_KEY, "[ASYNC | SYNC]", flush, .how = false},
    {"flushall", 0, MANY, WRITES | EVERY_KEY, NO_KEY, "[ASYNC | SYNC]", flush, .how = true},
    {"info", 0, MANY, NO_SCRIPT, NO_KEY, "[section ...]", run_info},
    {"ping", 0, MANY, SUBSCRIBED, NO_KEY, "[message]", echo},
    {"echo", 1, 1, 0, NO_KEY, "message", echo},
    {"time", 0, 0, 0, NO_KEY, "", tell_time},
    {0},
};
