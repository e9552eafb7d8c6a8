/* The verbs that pop from the first of several keys, and may wait. */
#include <math.h>

#include "verbs/floats.h"
#include "verbs/members.h"

#define KEYS_USAGE "numkeys key [key ...] "

enum { AWAITED_MAX = 1024 };

static uint64_t word_timeout(struct request *r, size_t n)
{
    long double seconds;

    if (!word_read_float(&r->words.at[n], &seconds))
        refuse(r, "ERR timeout is not a float or out of range");
    if (seconds < 0)
        refuse(r, "ERR timeout is negative");
    if (seconds > INT64_MAX / 2000)
        refuse(r, "ERR timeout is out of range");
    return (uint64_t)ceill(seconds * 1000);
}

static bool is_scored(enum larder_pop from)
{
    return from >= LARDER_POP_MIN;
}

/*
 * Pops into r->members, and begins a reply of `parts` parts with the key. If there are no members,
 * it gives false, and has replied with nil or has blocked.
 */
static bool pop_any(struct request *r, struct larder_pop_options options, uint64_t timeout_ms,
                    size_t parts)
{
    struct key_span keys = r->ready_word ? (struct key_span){r->ready_word, r->ready_word + 1, 1}
                                         : verb_keys(r->verb, &r->words);
    enum waiting waiting = r->verb->flags & BLOCKS ? r->waiting : WAIT_NEVER;
    size_t which = 0;

    if (waiting == WAIT_HERE)
        options.timeout_ms = timeout_ms ? timeout_ms : UINT64_MAX;

    enum larder_status status = larder_bpop(r->cache, r->words.at + keys.first,
                                            keys.end - keys.first, &options, &which, &r->members);
    /* Someone else took the members, and has made the key anew. The wait goes on. */
    if (r->ready_word && status == LARDER_WRONG_TYPE)
        status = LARDER_MISS;
    if (done(r, status)) {
        reply_begin(r->reply, REPLY_ARRAY, parts);
        reply_bytes(r->reply, WORD(r, keys.first + which));
    } else if (waiting == WAIT_LATER) {
        if (keys.end - keys.first > AWAITED_MAX)
            refuse(r, "ERR a pop waits for at most %d keys; use fewer queues", AWAITED_MAX);
        r->blocked = true;
        r->awaited = is_scored(options.from) ? LARDER_ZSET : LARDER_LIST;
        r->timeout_ms = timeout_ms;
    } else {
        reply_nil_array(r->reply);
    }
    return status == LARDER_OK;
}

static void pop_one(struct request *r)
{
    struct larder_pop_options options = {.from = (enum larder_pop)r->verb->how};
    bool scored = is_scored(options.from);

    if (pop_any(r, options, word_timeout(r, r->words.count - 1), 2 + scored))
        reply_member(r->reply, r->members.at, WITH_NAMES | (scored ? WITH_SCORES : 0));
}

/* The verb's `how` is the first of its type's two ends. */
static void pop_many(struct request *r)
{
    struct larder_pop_options options = {.from = (enum larder_pop)r->verb->how};
    size_t first = (size_t)r->verb->keys.first;
    uint64_t n =
        first + (uint64_t)word_at_least(r, first - 1, 1, "numkeys should be greater than 0");
    bool scored = is_scored(options.from);

    if (n < r->words.count && word_is(r, n, scored ? "max" : "right"))
        options.from++;
    else if (n >= r->words.count || !word_is(r, n, scored ? "min" : "left"))
        refuse_syntax(r);
    for (n++; n < r->words.count; n += 2) {
        if (options.count || !word_is(r, n, "count") || n + 1 == r->words.count)
            refuse_syntax(r);
        options.count = (uint64_t)word_at_least(r, n + 1, 1, "count should be greater than 0");
    }
    if (pop_any(r, options, r->verb->flags & BLOCKS ? word_timeout(r, 1) : 0, 2))
        answer_members(r, LARDER_OK, WITH_NAMES | (scored ? WITH_SCORES | NESTED : 0));
}

const struct verb queue_verbs[] = {
    {"blpop",
     2,
     MANY,
     WRITES | BLOCKS,
     {1, -2, 1},
     "key [key ...] timeout",
     pop_one,
     .how = LARDER_POP_LEFT},
    {"brpop",
     2,
     MANY,
     WRITES | BLOCKS,
     {1, -2, 1},
     "key [key ...] timeout",
     pop_one,
     .how = LARDER_POP_RIGHT},
    {"bzpopmin",
     2,
     MANY,
     WRITES | BLOCKS,
     {1, -2, 1},
     "key [key ...] timeout",
     pop_one,
     .how = LARDER_POP_MIN},
    {"bzpopmax",
     2,
     MANY,
     WRITES | BLOCKS,
     {1, -2, 1},
     "key [key ...] timeout",
     pop_one,
     .how = LARDER_POP_MAX},
    {"lmpop", 3, MANY, WRITES, KEYS_COUNTED_AT(1), KEYS_USAGE "LEFT | RIGHT [COUNT count]",
     pop_many, .how = LARDER_POP_LEFT},
    {"zmpop", 3, MANY, WRITES, KEYS_COUNTED_AT(1), KEYS_USAGE "MIN | MAX [COUNT count]", pop_many,
     .how = LARDER_POP_MIN},
    {"blmpop", 4, MANY, WRITES | BLOCKS, KEYS_COUNTED_AT(2),
     "timeout " KEYS_USAGE "LEFT | RIGHT [COUNT count]", pop_many, .how = LARDER_POP_LEFT},
    {"bzmpop", 4, MANY, WRITES | BLOCKS, KEYS_COUNTED_AT(2),
     "timeout " KEYS_USAGE "MIN | MAX [COUNT count]", pop_many, .how = LARDER_POP_MIN},
    {0},
};
