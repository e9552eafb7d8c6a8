/* The verbs on lists. */
#include "shell/members.h"

static void lindex(struct request *r)
{
    int64_t index = key_holds(r, LARDER_LIST) ? word_integer(r, 2) : 0;

    answer_member(r, larder_lrange(KEY(r), index, index, &r->members));
}

static void lset(struct request *r)
{
    enum larder_status status = LARDER_MISS;

    if (key_holds(r, LARDER_LIST))
        status = larder_lset(KEY(r), word_integer(r, 2), WORD(r, 3));
    if (status == LARDER_INVALID)
        refuse(r, "ERR index out of range");
    if (!done(r, status))
        refuse(r, "ERR no such key");
    reply_ok(&r->reply);
}

static void lrange(struct request *r)
{
    answer_members(r, larder_lrange(KEY(r), word_integer(r, 2), word_integer(r, 3), &r->members),
                   WITH_NAMES);
}

static void ltrim(struct request *r)
{
    done(r, larder_ltrim(KEY(r), word_integer(r, 2), word_integer(r, 3)));
    reply_ok(&r->reply);
}

static void lrem(struct request *r)
{
    uint64_t removed = 0;

    done(r, larder_lrem(KEY(r), word_integer(r, 2), WORD(r, 3), &removed));
    reply_count(&r->reply, removed);
}

static void linsert(struct request *r)
{
    bool after = word_is(r, 2, "after");
    uint64_t length = 0;

    if (!after && !word_is(r, 2, "before"))
        refuse_syntax(r);
    if (done(r, larder_linsert(KEY(r), after, WORD(r, 3), WORD(r, 4), &length)))
        reply_count(&r->reply, length);
    else
        reply_integer(&r->reply, length ? -1 : 0);
}

const struct verb list_verbs[] = {
    {"lpush", 2, MANY, "key element [element ...]", run_change, .change = larder_lpush},
    {"rpush", 2, MANY, "key element [element ...]", run_change, .change = larder_rpush},
    {"lpop", 1, 2, "key [count]", run_pop, .pop = larder_lpop},
    {"rpop", 1, 2, "key [count]", run_pop, .pop = larder_rpop},
    {"llen", 1, 1, "key", run_length, .length = larder_llen},
    {"lindex", 2, 2, "key index", lindex},
    {"lset", 3, 3, "key index element", lset},
    {"lrange", 3, 3, "key start stop", lrange},
    {"ltrim", 3, 3, "key start stop", ltrim},
    {"lrem", 3, 3, "key count element", lrem},
    {"linsert", 4, 4, "key BEFORE | AFTER pivot element", linsert},
    {0},
};
