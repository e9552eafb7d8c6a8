/* Transactions, whose steps are other operations. */
#include "base/clock.h"
#include "rig/operation.h"

struct steps {
    const struct act *act;
    const char *names;
    uint64_t seen;
};

static enum larder_status run_steps(void *arg, struct larder *view)
{
    struct steps *steps = arg;
    uint64_t token = 0;
    struct act act = {view, steps->act->key, steps->act->number, .token = &token};

    for (const char *name = steps->names; *name; name += strspn(name, " ")) {
        enum larder_status status = operation_named(name)->run(&act);

        if (status == LARDER_CONFLICT || status == LARDER_CORRUPT)
            return status;
        saw(&act, LARDER_OK, &status, sizeof status);
        name += strcspn(name, " ");
    }
    steps->seen = act.seen;
    return LARDER_OK;
}

#define TRANSACTION(name, traits, names)                                                           \
    OPERATION(name, traits)                                                                        \
    {                                                                                              \
        struct steps steps = {act, names, 0};                                                      \
                                                                                                   \
        return saw(act, larder_transact(SUBJECT, run_steps, &steps), &steps.seen,                  \
                   sizeof steps.seen);                                                             \
    }

/* Two attempts that take this long, and lose, are enough to claim priority. */
OPERATION(dawdle, 0)
{
    *world.now += 6 * MILLISECOND;
    return LARDER_OK;
}

/* Its mark differs from run to run, so only whether there is one is compared. */
OPERATION(watch, STRINGS | COUNTERS | HASHES | LISTS | ZSETS)
{
    uint64_t mark = 0;
    enum larder_status status = larder_watch(SUBJECT, &mark);

    return saw(act, status, &(bool){mark}, sizeof(bool));
}

TRANSACTION(txn_read, STRINGS, "get exists")
TRANSACTION(txn_string, STRINGS | LEASES, "get append touch")
TRANSACTION(txn_touch, STRINGS, "get touch")
TRANSACTION(txn_big, STRINGS, "take add_big append touch")
TRANSACTION(txn_take, STRINGS | LEASES, "get del")
TRANSACTION(txn_counter, COUNTERS, "incr append_digit touch")
TRANSACTION(txn_slow, COUNTERS, "incr dawdle touch")
TRANSACTION(txn_hash, HASHES, "hincrby hset hget touch")
TRANSACTION(txn_hash_blob, HASHES, "hset_blob hdel_many hgetall hset_blob touch")
TRANSACTION(txn_list, LISTS, "rpush_blob lpop rpush_many touch")
TRANSACTION(txn_new_list, LISTS, "del lpush touch")
TRANSACTION(txn_set, SETS, "srem sadd_many sismember touch")
TRANSACTION(txn_zset, ZSETS, "zadd_blob zpopmin dawdle zincrby touch")
TRANSACTION(txn_rate, RATES, "rate rate")
