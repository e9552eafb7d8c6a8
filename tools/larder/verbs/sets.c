/* The verbs on sets. */
#include "verbs/members.h"
#include "verbs/scans.h"

static void smembers(struct request *r)
{
    answer_members(r, larder_smembers(KEY(r), &r->members), WITH_NAMES | AS_SET);
}

static void smismember(struct request *r)
{
    reply_begin(r->reply, REPLY_ARRAY, r->words.count - 2);
    for (size_t n = 2; n < r->words.count; n++)
        reply_count(r->reply, done(r, larder_sismember(KEY(r), WORD(r, n))));
}

static void spop(struct request *r)
{
    answer_as_counted(r, larder_spop(KEY(r), optional_count(r), &r->members), WITH_NAMES | AS_SET);
}

static void srandmember(struct request *r)
{
    if (r->words.count > 3)
        refuse_syntax(r);
    answer_random(r, larder_srandmember, NULL, 0);
}

static void combine(struct request *r)
{
    answer_members(r, r->verb->combine(r->cache, WORDS_FROM(r, 1), &r->members),
                   WITH_NAMES | AS_SET);
}

const struct verb set_verbs[] = {
    {"sadd", 2, MANY, WRITES, ONE_KEY, "key member [member ...]", run_change,
     .change = larder_sadd},
    {"srem", 2, MANY, WRITES, ONE_KEY, "key member [member ...]", run_change,
     .change = larder_srem},
    {"sismember", 2, 2, READS, ONE_KEY, "key member", run_has, .has = larder_sismember},
    {"smismember", 2, MANY, READS | STEPS, ONE_KEY, "key member [member ...]", smismember},
    {"scard", 1, 1, READS, ONE_KEY, "key", run_length, .length = larder_scard},
    {"smembers", 1, 1, READS, ONE_KEY, "key", smembers},
    {"spop", 1, MANY, WRITES, ONE_KEY, "key [count]", spop},
    {"srandmember", 1, MANY, READS, ONE_KEY, "key [count]", srandmember},
    {"sscan", 2, MANY, READS, ONE_KEY, "key " SCAN_USAGE, run_sscan},
    {"sinter", 1, MANY, READS, ALL_KEYS, "key [key ...]", combine, .combine = larder_sinter},
    {"sunion", 1, MANY, READS, ALL_KEYS, "key [key ...]", combine, .combine = larder_sunion},
    {"sdiff", 1, MANY, READS, ALL_KEYS, "key [key ...]", combine, .combine = larder_sdiff},
    {0},
};
