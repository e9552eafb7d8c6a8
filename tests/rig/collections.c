/* Operations on hashes, lists, sets and sorted sets, and a look at a key of any type. */
#include "rig/operation.h"

#define NAMES 12 /* So few that calls meet on a member. */
#define MANY 40  /* Members that need a tree. */
#define LOTS 900 /* Members that need a deep one. */
#define NAME_BYTES 40
#define BLOB 2500 /* A member that needs chunks of its own. */

struct batch {
    struct larder_member at[LOTS];
    unsigned char names[LOTS * NAME_BYTES];
};

/* One, MANY or LOTS members, whose values and scores are this call's own. */
static const struct larder_member *batch_of(struct batch *batch, struct act *act, size_t count,
                                            size_t length)
{
    for (size_t i = 0; i < count; i++) {
        unsigned char *name = batch->names + i * length;

        pattern_fill(name, length, act->number % NAMES + i);
        batch->at[i] = (struct larder_member){name, length, &act->number, sizeof act->number,
                                              .score = (double)(act->number * (i + 1) % 17)};
    }
    return batch->at;
}

typedef enum larder_status change_fn(struct larder *, const void *, size_t,
                                     const struct larder_member *, size_t, uint64_t *);

static enum larder_status change(struct act *act, change_fn *call, size_t count, size_t length)
{
    struct batch batch;
    uint64_t result;

    return saw(act, call(SUBJECT, batch_of(&batch, act, count, length), count, &result), &result,
               sizeof result);
}

static enum larder_status zadd(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count, uint64_t *added)
{
    return larder_zadd(cache, key, key_len, members, count, LARDER_ZADD_CH, added);
}

#define CHANGE(name, traits, call, count, length)                                                  \
    OPERATION(name, traits)                                                                        \
    {                                                                                              \
        return change(act, call, count, length);                                                   \
    }

CHANGE(hset, HASHES, larder_hset, 1, NAME_BYTES)
CHANGE(hset_few, 0, larder_hset, 4, NAME_BYTES)
CHANGE(hset_many, HASHES, larder_hset, MANY, NAME_BYTES)
CHANGE(hset_lots, 0, larder_hset, LOTS, NAME_BYTES)
CHANGE(hset_blob, HASHES, larder_hset, 1, BLOB)
CHANGE(hdel, HASHES, larder_hdel, 1, NAME_BYTES)
CHANGE(hdel_many, HASHES, larder_hdel, MANY - NAMES, NAME_BYTES)
CHANGE(lpush, LISTS, larder_lpush, 1, NAME_BYTES)
CHANGE(rpush_many, LISTS, larder_rpush, MANY, NAME_BYTES)
CHANGE(rpush_lots, 0, larder_rpush, LOTS, NAME_BYTES)
CHANGE(rpush_blob, LISTS, larder_rpush, 1, BLOB)
CHANGE(sadd, SETS, larder_sadd, 1, NAME_BYTES)
CHANGE(sadd_many, SETS, larder_sadd, MANY, NAME_BYTES)
CHANGE(srem, SETS, larder_srem, 3, NAME_BYTES)
CHANGE(zadd, ZSETS, zadd, 1, NAME_BYTES)
CHANGE(zadd_many, ZSETS, zadd, MANY, NAME_BYTES)
CHANGE(zadd_blob, ZSETS, zadd, 1, BLOB)
CHANGE(zrem, ZSETS, larder_zrem, 3, NAME_BYTES)

static enum larder_status import(struct act *act, enum larder_type type, size_t count,
                                 size_t length)
{
    struct batch batch;

    return larder_import(SUBJECT, type, batch_of(&batch, act, count, length), count,
                         &(struct larder_import_options){.ttl_ms = act->number % 2 * LONG_MS});
}

OPERATION(import_list, LISTS)
{
    return import(act, LARDER_LIST, MANY, NAME_BYTES);
}

OPERATION(import_zset, ZSETS)
{
    return import(act, LARDER_ZSET, 3, BLOB);
}

/* Frees the members too. A hash or a set has an order that differs from cache to cache. */
static enum larder_status saw_members(struct act *act, enum larder_status status,
                                      struct larder_members *members, bool ordered)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < members->count; i++) {
        const struct larder_member *member = &members->at[i];
        struct act one = {.seen = ordered ? i : 0};

        saw(&one, LARDER_OK, member->bytes, member->length);
        saw(&one, LARDER_OK, member->value, member->value_len);
        saw(&one, LARDER_OK, &member->score, sizeof member->score);
        sum += one.seen;
    }
    larder_members_free(members);
    return saw(act, status, &sum, sizeof sum);
}

#define MEMBERS(name, traits, ordered, call, ...)                                                  \
    OPERATION(name, traits)                                                                        \
    {                                                                                              \
        struct larder_members members = {0};                                                       \
                                                                                                   \
        return saw_members(act, call(SUBJECT, ##__VA_ARGS__, &members), &members, ordered);        \
    }

MEMBERS(hgetall, HASHES, false, larder_hgetall)
MEMBERS(lrange, LISTS, true, larder_lrange, 0, -1)
MEMBERS(lpop, LISTS, true, larder_lpop, 1)
MEMBERS(rpop_many, LISTS, true, larder_rpop, MANY - NAMES)
MEMBERS(smembers, SETS, false, larder_smembers)
MEMBERS(spop_all, SETS, false, larder_spop, LOTS)
MEMBERS(zrange, ZSETS, true, larder_zrange, 0, -1)
MEMBERS(zpopmin, ZSETS, true, larder_zpopmin, 3)

static bool is_no_queue(struct larder *cache, const struct sleeper *sleeper)
{
    struct larder_item item = {0};

    larder_peek(cache, S(sleeper->key), NULL, 0, &item);
    return item.type != LARDER_LIST && item.type != LARDER_ZSET;
}

static enum larder_status await_pop(struct act *act, enum larder_pop from)
{
    const struct larder_member key = {.bytes = act->key, .length = strlen(act->key)};
    struct larder_wait wait = {0};
    struct larder_members popped = {0};
    enum larder_status status = larder_bpop(
        act->cache, &key, 1, &(struct larder_pop_options){from, .wait = &wait}, NULL, &popped);

    if (status == LARDER_MISS)
        sleeper_leave(act, &wait, is_no_queue);
    return saw_members(act, status, &popped, true);
}

OPERATION(await_lpop, LISTS)
{
    return await_pop(act, LARDER_POP_LEFT);
}

OPERATION(await_zpop, ZSETS)
{
    return await_pop(act, LARDER_POP_MAX);
}

/* The body has `name`, which the batches have too, and a `result` to fill in. */
#define ON_MEMBER(operation, traits, type, call)                                                   \
    OPERATION(operation, traits)                                                                   \
    {                                                                                              \
        unsigned char name[NAME_BYTES];                                                            \
        type result = 0;                                                                           \
                                                                                                   \
        pattern_fill(name, sizeof name, act->number % NAMES);                                      \
        return saw(act, call, &result, sizeof result);                                             \
    }

#define NAME name, sizeof name

ON_MEMBER(hget, HASHES, uint64_t, larder_hget(SUBJECT, NAME, &result, sizeof result, NULL))
ON_MEMBER(hsetnx, HASHES, int, larder_hsetnx(SUBJECT, NAME, &act->number, sizeof act->number))
ON_MEMBER(hincrby, HASHES, int64_t, larder_hincrby(SUBJECT, S("sum"), name[0], &result))
ON_MEMBER(lset, LISTS, int, larder_lset(SUBJECT, -1, NAME))
ON_MEMBER(lrem, LISTS, uint64_t, larder_lrem(SUBJECT, 0, NAME, &result))
ON_MEMBER(linsert, LISTS, uint64_t, larder_linsert(SUBJECT, true, NAME, S("new"), &result))
ON_MEMBER(ltrim, LISTS, int, larder_ltrim(SUBJECT, name[0] % NAMES, -2))
ON_MEMBER(sismember, SETS, int, larder_sismember(SUBJECT, NAME))
ON_MEMBER(zincrby, ZSETS, double, larder_zincrby(SUBJECT, NAME, 2.5, 0, &result))
ON_MEMBER(zscore, ZSETS, double, larder_zscore(SUBJECT, NAME, &result))
ON_MEMBER(zrank, ZSETS, uint64_t, larder_zrank(SUBJECT, NAME, &result))
ON_MEMBER(zremrange, ZSETS, uint64_t, larder_zremrangebyrank(SUBJECT, 2, name[0] % MANY, &result))

/* Several calls, so nothing may run meanwhile. */
OPERATION(observe, 0)
{
    static const char *const readers[] = {[LARDER_STRING] = "get",
                                          [LARDER_HASH] = "hgetall",
                                          [LARDER_LIST] = "lrange",
                                          [LARDER_SET] = "smembers",
                                          [LARDER_ZSET] = "zrange"};
    struct larder_item item = {0};

    operation_named("holder")->run(act);
    saw_item(act, larder_peek(SUBJECT, NULL, 0, &item), &item, NULL);
    return operation_named(readers[item.type])->run(act);
}
