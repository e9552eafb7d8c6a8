#include "verbs/multi.h"

#include <stdlib.h>

#include "cli/fail.h"
#include "verbs/session.h"

#define ONE_WATCHED "CROSSSLOT larder watches one key, and the transaction may use only that key"

static void unwatch(struct multi *multi)
{
    free((void *)multi->watch.key.bytes);
    multi->watch = (struct watch){0};
}

void multi_trim(struct multi *multi)
{
    if (multi->open || !multi->count)
        return;
    while (multi->count)
        free(multi_at(multi, --multi->count));
    free(multi->queue.bytes);
    multi->queue = (struct buffer){0};
    multi->bytes = 0;
}

void multi_discard(struct multi *multi)
{
    multi->open = false;
    multi_trim(multi);
    unwatch(multi);
}

bool names_several_keys(const struct verb *verb, const struct words *words)
{
    struct key_span keys = verb_keys(verb, words);

    FOR_EACH_KEY (n, keys)
        if (n > keys.first && !words_equal(&words->at[n], &words->at[keys.first]))
            return true;
    return false;
}

/* Refuses a command that would reach past the watched key. */
static void check_watched(struct request *r, unsigned database)
{
    const struct watch *watch = &r->session->multi.watch;
    struct key_span keys = verb_keys(r->verb, &r->words);

    if (!watch->key.bytes)
        return;
    if (r->verb->flags & EVERY_KEY)
        refuse(r, ONE_WATCHED);
    FOR_EACH_KEY (n, keys)
        if (database != watch->database || !words_equal(&r->words.at[n], &watch->key))
            refuse(r, ONE_WATCHED);
}

static struct queued *copy_command(struct request *r, struct multi *multi)
{
    size_t count = r->words.count, bytes = sizeof(struct queued) + count * sizeof *r->words.at;

    for (size_t n = 0; n < count; n++)
        bytes += r->words.at[n].length + 1;
    if (multi->bytes + bytes > MULTI_BYTES_MAX)
        refuse(r, "ERR the transaction would take over 1G; send it in several parts");
    multi->bytes += bytes;

    struct queued *queued = allocated(malloc(bytes));
    char *end = (char *)&queued->words[count];
    *queued = (struct queued){r->verb, multi->database, count};
    for (size_t n = 0; n < count; n++) {
        queued->words[n] = (struct larder_member){end, r->words.at[n].length};
        end = mempcpy(end, WORD(r, n) + 1);
    }
    return queued;
}

void multi_queue(struct request *r)
{
    struct multi *multi = &r->session->multi;
    unsigned flags = r->verb->flags;
    int64_t number;

    if (flags & SERVER)
        refuse(r, "ERR Command not allowed inside a transaction");
    if (flags & WRITES && !(flags & SPLITS) && names_several_keys(r->verb, &r->words))
        refuse(r, "CROSSSLOT a transaction runs key by key, so '%s' may name only one key in it",
               r->verb->name);
    check_watched(r, multi->database);

    struct queued *queued = copy_command(r, multi);
    buffer_reserve(&multi->queue, (multi->count + 1) * sizeof(struct queued *));
    ((struct queued **)multi->queue.bytes)[multi->count++] = queued;
    multi->flags |= flags;
    if (r->verb->run == run_select && word_read_integer(&r->words.at[1], &number) && number >= 0 &&
        number < r->session->host->count)
        multi->database = (unsigned)number;
    reply_line(r->reply, REPLY_STATUS, "QUEUED");
}

/* ---- The verbs ---- */

static void begin(struct request *r)
{
    struct multi *multi = &r->session->multi;

    if (multi->open)
        refuse(r, "ERR MULTI calls can not be nested");
    multi_trim(multi);
    *multi = (struct multi){.open = true, .database = r->session->database, .watch = multi->watch};
    reply_ok(r->reply);
}

static void discard(struct request *r)
{
    if (!r->session->multi.open)
        refuse(r, "ERR DISCARD without MULTI");
    multi_discard(&r->session->multi);
    reply_ok(r->reply);
}

static void exec(struct request *r)
{
    struct multi *multi = &r->session->multi;

    if (!multi->open)
        refuse(r, "ERR EXEC without MULTI");
    multi->open = false;
    if (multi->spoiled)
        reply_line(r->reply, REPLY_ERROR,
                   "EXECABORT Transaction discarded because of previous errors.");
    else
        multi_execute(r);
    unwatch(multi);
}

static void watch(struct request *r)
{
    struct multi *multi = &r->session->multi;
    const struct larder_member *key = &r->words.at[1];

    if (multi->open)
        refuse(r, "ERR WATCH inside MULTI is not allowed");
    if (names_several_keys(r->verb, &r->words))
        refuse(r, ONE_WATCHED);
    check_watched(r, r->session->database);
    if (!multi->watch.key.bytes) {
        done(r, larder_watch(KEY(r), &multi->watch.mark));
        multi->watch.key = (struct larder_member){
            memcpy(allocated(malloc(key->length + 1)), key->bytes, key->length), key->length};
        multi->watch.database = r->session->database;
    }
    reply_ok(r->reply);
}

static void end_watch(struct request *r)
{
    unwatch(&r->session->multi);
    reply_ok(r->reply);
}

const struct verb multi_verbs[] = {
    {"multi", 0, 0, NOT_QUEUED | NO_SCRIPT, NO_KEY, "", begin},
    {"exec", 0, 0, NOT_QUEUED | NO_SCRIPT | RUNS_QUEUE, NO_KEY, "", exec},
    {"discard", 0, 0, NOT_QUEUED | NO_SCRIPT, NO_KEY, "", discard},
    {"watch", 1, MANY, NOT_QUEUED | NO_SCRIPT, ALL_KEYS, "key", watch},
    {"unwatch", 0, 0, NO_SCRIPT, NO_KEY, "", end_watch},
    {0},
};
