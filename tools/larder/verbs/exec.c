/*
 * EXEC. The queued commands become steps, each on at most one key. The steps on a key are its part,
 * which runs as one transaction where the first of them stands. Their replies are then put back in
 * the order of the commands.
 *
 * A command that needs many keys at once, such as SINTER or FLUSHDB, is a barrier. No part reaches
 * across it, so it comes after all the steps before it, and before all the rest.
 */
#include <stdlib.h>

#include "cli/fail.h"
#include "verbs/session.h"

struct step {
    struct queued *command;
    size_t key_at;     /* The word that is its key, or 0. */
    size_t barriers;   /* How many came before it. */
    struct step *next; /* Of its part. */
    bool ran;
    size_t reply_start, reply_end;
};

struct execution {
    struct step *steps;
    size_t count;
    struct reply replies;
    struct step *part; /* The first step of the part that is running. */
    bool changed;      /* The watched key has. */
};

static const struct larder_member *key_of(const struct step *step)
{
    return &step->command->words[step->key_at];
}

/* ---- Planning ---- */

/* An MSET that lacks its last value stays whole, and refuses itself. */
static bool is_split(const struct queued *command)
{
    return command->verb->flags & SPLITS &&
           (command->count - 1) % (size_t)command->verb->keys.step == 0;
}

static void make_steps(struct execution *it, const struct multi *multi)
{
    struct buffer steps = {0};
    size_t barriers = 0;

    for (size_t i = 0; i < multi->count; i++) {
        struct queued *command = multi_at(multi, i);
        const struct words words = queued_words(command);
        struct key_span keys = verb_keys(command->verb, &words);

        if (!is_split(command)) {
            bool barrier =
                command->verb->flags & EVERY_KEY || names_several_keys(command->verb, &words);
            size_t key_at = barrier || keys.first >= keys.end ? 0 : keys.first;

            barriers += barrier;
            keys = (struct key_span){key_at, key_at + 1, 1};
        }
        FOR_EACH_KEY (n, keys) {
            buffer_reserve(&steps, (it->count + 1) * sizeof *it->steps);
            it->steps = (struct step *)steps.bytes;
            it->steps[it->count++] = (struct step){command, n, barriers};
        }
    }
}

static int compare_keys(const struct step *one, const struct step *other)
{
    if (one->command->database != other->command->database)
        return one->command->database < other->command->database ? -1 : 1;
    return words_compare(key_of(one), key_of(other));
}

static int by_key_and_place(const void *one, const void *other)
{
    const struct step *first = *(struct step *const *)one, *second = *(struct step *const *)other;
    int order = compare_keys(first, second);

    return order ? order : (first > second) - (first < second);
}

/* Gives false if a barrier parts two writes of one key, as workers would see the first alone. */
static bool link_parts(struct execution *it)
{
    struct step **sorted = allocated(calloc(it->count + 1, sizeof(struct step *)));
    const struct step *write = NULL;
    size_t count = 0;
    bool whole = true;

    for (size_t i = 0; i < it->count; i++)
        if (it->steps[i].key_at)
            sorted[count++] = &it->steps[i];
    qsort(sorted, count, sizeof(struct step *), by_key_and_place);
    for (size_t i = 0; i < count; i++) {
        struct step *step = sorted[i];

        if (i == 0 || compare_keys(sorted[i - 1], step) != 0) {
            write = NULL;
        } else if (sorted[i - 1]->barriers == step->barriers) {
            sorted[i - 1]->next = step;
        }
        if (step->command->verb->flags & WRITES) {
            whole &= !write || write->barriers == step->barriers;
            write = step;
        }
    }
    free(sorted);
    return whole;
}

/* ---- Running ---- */

static void run_step(struct request *r, struct step *step)
{
    struct queued *command = step->command;
    struct larder_member own[3] = {command->words[0]};

    r->verb = command->verb;
    r->words = queued_words(command);
    if (is_split(command)) {
        r->words = (struct words){own, 1 + (size_t)r->verb->keys.step};
        memcpy(&own[1], key_of(step), (r->words.count - 1) * sizeof *own);
    }
    step->reply_start = r->reply->length;

    bool refused = !attempt(r, verb_run) && refused_by_cache(r);
    step->reply_end = r->reply->length;
    r->words = (struct words){0};
    if (refused)
        refuse_again(r, step->reply_start);
}

static void run_steps(struct request *r)
{
    for (struct step *step = r->session->multi.execution->part; step; step = step->next)
        run_step(r, step);
}

/* A single step is atomic as it is. */
static void run_plain_part(struct request *r)
{
    const struct step *first = r->session->multi.execution->part;

    if (first->next)
        atomically(r, key_of(first), run_steps);
    else
        run_steps(r);
}

static void run_steps_if_unchanged(struct request *r)
{
    struct multi *multi = &r->session->multi;
    uint64_t mark = 0;

    done(r, larder_watch(r->cache, multi->watch.key.bytes, multi->watch.key.length, &mark));
    multi->execution->changed = mark != multi->watch.mark;
    if (multi->execution->changed)
        refuse(r, "ERR the watched key has changed");
    run_steps(r);
}

static void run_watched_part(struct request *r)
{
    atomically(r, &r->session->multi.watch.key, run_steps_if_unchanged);
}

/* If a part is refused, each of its steps has that error for its reply. */
static bool run_part(struct request *r, struct step *first, unsigned database, request_fn *run)
{
    size_t start = r->reply->length;

    r->session->multi.execution->part = first;
    r->session->database = database;
    r->cache = session_database(r->session)->cache;

    bool stood = attempt(r, run);
    for (struct step *step = first; step; step = step->next) {
        step->ran = true;
        if (!stood) {
            step->reply_start = start;
            step->reply_end = r->reply->length;
        }
    }
    return stood;
}

/* With a watch, every step that has a key is of the watched part. It goes first. */
static void run_parts(struct request *r, struct execution *it)
{
    const struct watch *watch = &r->session->multi.watch;
    struct step *end = it->steps + it->count, *first = it->steps;

    if (watch->key.bytes) {
        while (first < end && !first->key_at)
            first++;
        if (!run_part(r, first < end ? first : NULL, watch->database, run_watched_part))
            it->changed |= first == end;
    }
    for (struct step *step = it->steps; step < end && !it->changed; step++)
        if (!step->ran)
            run_part(r, step, step->command->database, run_plain_part);
}

/* ---- Replying ---- */

static void copy_reply(struct reply *reply, const struct execution *it, const struct step *step)
{
    reply_raw(reply, it->replies.buffer.bytes + step->reply_start,
              step->reply_end - step->reply_start);
}

/* One reply for a command's steps: the first error, or else their sum, their elements or OK. */
static void merge_replies(struct reply *reply, const struct execution *it, const struct step *first,
                          const struct step *end)
{
    size_t start = reply->length;
    struct part part = {0};
    int64_t sum = 0;

    for (const struct step *step = first; step < end; step++) {
        const char *bytes = it->replies.buffer.bytes, *at = bytes + step->reply_start;

        part = reply_read(&at);
        if (part.kind == REPLY_ERROR) {
            reply_cut(reply, start);
            copy_reply(reply, it, step);
            return;
        }
        sum += part.kind == REPLY_INTEGER ? strtoll(part.bytes, NULL, 10) : 0;
        reply_raw(reply, at, (size_t)(bytes + step->reply_end - at));
    }
    if (part.kind == REPLY_ARRAY)
        reply_enclose(reply, start, REPLY_ARRAY, (size_t)(end - first));
    else if (part.kind == REPLY_INTEGER)
        reply_integer(reply, sum);
    else
        copy_reply(reply, it, first);
}

static void gather_replies(struct reply *reply, const struct execution *it, size_t commands)
{
    reply_begin(reply, REPLY_ARRAY, commands);
    for (size_t first = 0, end = 0; first < it->count && !reply->overflowed; first = end) {
        while (end < it->count && it->steps[end].command == it->steps[first].command)
            end++;
        if (end == first + 1)
            copy_reply(reply, it, &it->steps[first]);
        else
            merge_replies(reply, it, &it->steps[first], &it->steps[end]);
    }
}

void multi_execute(struct request *r)
{
    struct multi *multi = &r->session->multi;
    const struct request outer = *r;
    struct execution it = {.replies = {.resp3 = r->reply->resp3,
                                       .pages = r->reply->pages,
                                       .may_grow = r->reply->may_grow}};
    unsigned selected = r->session->database;

    make_steps(&it, multi);
    if (link_parts(&it)) {
        multi->execution = &it;
        r->reply = &it.replies;
        r->waiting = WAIT_NEVER;
        run_parts(r, &it);
        multi->execution = NULL;
        r->reply = outer.reply;
        r->waiting = outer.waiting;
        r->words = outer.words;
        r->verb = outer.verb;
        r->session->database = it.changed ? selected : multi->database;
        if (it.changed)
            reply_nil_array(r->reply);
        else
            gather_replies(r->reply, &it, multi->count);
    } else {
        reply_line(
            r->reply, REPLY_ERROR,
            "EXECABORT a key is written both before and after a command on many keys, so its "
            "writes cannot be one transaction; put that command first or last");
    }
    free(it.steps);
    free(it.replies.buffer.bytes);
}
