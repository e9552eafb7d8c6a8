/* The verbs on sets. */
#include <inttypes.h>

#include "shell/members.h"
#include "shell/scans.h"

static void smembers(struct request *r)
{
    answer_members(r, larder_smembers(KEY(r), &r->members), WITH_NAMES);
}

static void srandmember(struct request *r)
{
    if (r->words.count > 3)
        refuse_syntax(r);

    int64_t count = r->words.count == 3 ? word_integer(r, 2) : 1;
    if (count == INT64_MIN)
        refuse(r, "ERR value is out of range, value must between %" PRId64 " and %" PRId64,
               -INT64_MAX, INT64_MAX);
    answer_as_counted(r, larder_srandmember(KEY(r), count, &r->members));
}

static void combine(struct request *r)
{
    answer_members(r, r->verb->combine(r->cache, WORDS_FROM(r, 1), &r->members), WITH_NAMES);
}

const struct verb set_verbs[] = {
    {"sadd", 2, MANY, "key member [member ...]", run_change, .change = larder_sadd},
    {"srem", 2, MANY, "key member [member ...]", run_change, .change = larder_srem},
    {"sismember", 2, 2, "key member", run_has, .has = larder_sismember},
    {"scard", 1, 1, "key", run_length, .length = larder_scard},
    {"smembers", 1, 1, "key", smembers},
    {"spop", 1, MANY, "key [count]", run_pop, .pop = larder_spop},
    {"srandmember", 1, MANY, "key [count]", srandmember},
    {"sscan", 2, MANY, "key " SCAN_USAGE, run_sscan},
    {"sinter", 1, MANY, "key [key ...]", combine, .combine = larder_sinter},
    {"sunion", 1, MANY, "key [key ...]", combine, .combine = larder_sunion},
    {"sdiff", 1, MANY, "key [key ...]", combine, .combine = larder_sdiff},
    {0},
};
