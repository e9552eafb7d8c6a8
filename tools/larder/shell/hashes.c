/* The verbs on hashes. */
#include "shell/members.h"
#include "shell/scans.h"

static void hset(struct request *r)
{
    size_t count = r->words.count / 2 - 1;
    uint64_t added = 0;

    if (r->words.count % 2)
        refuse_arity(r);

    struct larder_member *fields = scratch_members(r, count);
    for (size_t i = 0; i < count; i++)
        fields[i] = (struct larder_member){WORD(r, 2 + 2 * i), WORD(r, 3 + 2 * i)};
    done(r, larder_hset(KEY(r), fields, count, &added));
    reply_count(&r->reply, added);
}

static void hsetnx(struct request *r)
{
    reply_count(&r->reply, done(r, larder_hsetnx(KEY(r), WORD(r, 2), WORD(r, 3))));
}

static void hmget(struct request *r)
{
    answer_members(r, larder_hmget(KEY(r), WORDS_FROM(r, 2), &r->members), WITH_VALUES);
}

static void hget(struct request *r)
{
    hmget(r);
    r->reply.shape = REPLY_SINGLE;
}

static void hincrby(struct request *r)
{
    int64_t result = 0;
    enum larder_status status = larder_hincrby(KEY(r), WORD(r, 2), word_integer(r, 3), &result);

    if (status == LARDER_NOT_INTEGER)
        refuse(r, "ERR hash value is not an integer");
    done(r, status);
    reply_integer(&r->reply, result);
}

static void hkeys(struct request *r)
{
    answer_members(r, larder_hkeys(KEY(r), &r->members), WITH_NAMES);
}

static void hvals(struct request *r)
{
    answer_members(r, larder_hgetall(KEY(r), &r->members), WITH_VALUES);
}

static void hgetall(struct request *r)
{
    answer_members(r, larder_hgetall(KEY(r), &r->members), WITH_NAMES | WITH_VALUES);
}

const struct verb hash_verbs[] = {
    {"hset", 3, MANY, "key field value [field value ...]", hset},
    {"hsetnx", 3, 3, "key field value", hsetnx},
    {"hget", 2, 2, "key field", hget},
    {"hmget", 2, MANY, "key field [field ...]", hmget},
    {"hdel", 2, MANY, "key field [field ...]", run_change, .change = larder_hdel},
    {"hexists", 2, 2, "key field", run_has, .has = larder_hexists},
    {"hlen", 1, 1, "key", run_length, .length = larder_hlen},
    {"hincrby", 3, 3, "key field increment", hincrby},
    {"hkeys", 1, 1, "key", hkeys},
    {"hvals", 1, 1, "key", hvals},
    {"hgetall", 1, 1, "key", hgetall},
    {"hscan", 2, MANY, "key " SCAN_USAGE, run_hscan},
    {0},
};
