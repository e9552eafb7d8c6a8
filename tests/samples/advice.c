/* The hit ratio at other sizes. The sample depends on the arena's secret, so margins are wide. */
#include <math.h>

#include "traffic.h"

enum { QUARTER = 0, HALF = 4, PRESENT = LARDER_ADVICE_PRESENT, TWICE = 12, EIGHTFOLD = 20 };

static struct larder_advice advice_of(struct larder *cache)
{
    struct larder_advice advice;

    OK(larder_advise(cache, &advice));
    for (int at = 1; at < LARDER_ADVICE_POINTS; at++) {
        REQUIRE(advice.points[at].size > advice.points[at - 1].size);
        REQUIRE(advice.points[at].hit_ratio >= advice.points[at - 1].hit_ratio);
    }
    REQUIRE(advice.points[QUARTER].hit_ratio >= 0 && advice.points[EIGHTFOLD].hit_ratio <= 1);
    return advice;
}

static double promised_gain(struct larder *cache)
{
    struct larder_advice advice = advice_of(cache);

    return advice.points[EIGHTFOLD].hit_ratio - advice.points[PRESENT].hit_ratio;
}

/* Sizes of values differ from key to key, and the hotter keys have the smaller. */
static double replay(uint64_t size, const char *policy, struct larder_advice *advice)
{
    struct larder *cache;
    uint64_t seed = 1, hits = 0, reads = 150000;

    OK(larder_open(NULL, &(struct larder_options){.size = size, .policy = policy}, &cache));
    for (uint64_t i = 0; i < reads; i++) {
        uint64_t n = draw_skewed(&seed, 16);

        hits += serve(cache, n, n < 1024 ? 50 : 200 + n % 7 * 300);
    }
    *advice = advice_of(cache);
    larder_close(cache);
    return (double)hits / (double)reads;
}

TEST_EACH(advice_agrees_with_replays_at_the_other_sizes, 5)
{
    const char *policy = larder_policy_name((size_t)_i);
    struct larder_advice advice, other;
    double real = replay(4 * MIB, policy, &advice), error = 0;

    ck_assert_double_eq_tol(advice.points[PRESENT].hit_ratio, real, 1e-9);
    for (int at = QUARTER; at <= EIGHTFOLD; at += 4) {
        ck_assert_uint_eq(advice.points[at].size, MIB << at / 4);
        if (at != PRESENT)
            error += fabs(advice.points[at].hit_ratio - replay(MIB << at / 4, policy, &other)) / 5;
    }
    ck_assert_double_le(error, 0.05);
    ck_assert_double_ge(advice.points[EIGHTFOLD].hit_ratio - advice.points[QUARTER].hit_ratio, 0.1);
}

TEST(a_cache_that_never_filled_knows_where_it_would)
{
    struct larder *cache = cache_new(16 * MIB, "allkeys-lru");
    uint64_t seed = 2;

    items_set(cache, 0, 6000, 1000, 0);
    for (int i = 0; i < 100000; i++)
        serve(cache, draw(&seed) % 6000, 1000);

    struct larder_advice advice = advice_of(cache);
    ck_assert_double_eq(advice.points[PRESENT].hit_ratio, 1);
    ck_assert_double_ge(advice.points[HALF + 1].hit_ratio, 0.97);
    ck_assert_double_eq_tol(advice.points[QUARTER].hit_ratio, 3.7 / 6, 0.15);
}

TEST(tiny_items_count_with_their_share_of_the_index)
{
    struct larder *cache = cache_new(3 * MIB / 2, NULL);
    uint64_t seed = 3;

    for (int i = 0; i < 400000; i++)
        serve(cache, draw(&seed) % 65000, 1);

    struct larder_advice advice = advice_of(cache);
    ck_assert_double_le(advice.points[PRESENT].hit_ratio, 0.7);
    ck_assert_double_eq_tol(advice.points[TWICE].hit_ratio, 1 - 65000.0 / 400000, 0.08);
}

enum fate { KEPT, DELETED, EXPIRED, CLEARED, NEVER_STORED, FATES };

/* Each key is read once, long after it was evicted. */
TEST_EACH(only_a_key_that_a_larger_cache_would_have_is_a_gain, FATES)
{
    struct larder *cache = cache_new(4 * MIB, "clock");
    const uint64_t keys = 10000;

    if (_i != NEVER_STORED)
        items_set(cache, 0, keys, 1000, _i == EXPIRED ? 1 : 0);
    items_set(cache, keys, keys + 5000, 1000, 0);
    for (uint64_t n = 0; n < keys && _i == DELETED; n++)
        EXPECT(LARDER_MISS, larder_del(cache, KEY(n)));
    if (_i == CLEARED)
        OK(larder_clear(cache));
    sleep_ms(_i == EXPIRED ? 2 : 0);
    ck_assert_uint_eq(items_get(cache, 0, keys), 0);
    ck_assert_double_eq_tol(promised_gain(cache), _i == KEPT, _i == KEPT ? 0.4 : 0.01);
}

enum change {
    APPEND,
    SET_MANY,
    INCR,
    HSET,
    FILL,
    TAKE,
    TOUCH,
    DEL_PREFIX,
    HDEL,
    INVALIDATE,
    CHANGES
};

/* Those before TAKE create the key. The rest create it in one of those ways, and then end it. */
static void change_key(struct larder *cache, enum change change, uint64_t n)
{
    const struct larder_member field = {.bytes = "f", 1, S("v")};
    struct larder_ticket ticket;
    char value[8];

    if (change == SET_MANY) {
        OK(larder_set_many(
            cache, &(struct larder_entry){.key = KEY(n), .value = value, .value_size = 0}, 1));
    } else if (change == INCR) {
        OK(larder_incr(cache, KEY(n), 1, 0, NULL));
    } else if (change == HSET || change == HDEL) {
        OK(larder_hset(cache, KEY(n), &field, 1, NULL));
    } else if (change == FILL) {
        EXPECT(LARDER_MISS, larder_near_get(cache, 0, KEY(n), value, sizeof value, NULL, &ticket));
        OK(larder_near_fill(cache, KEY(n), S("v"), -1, &ticket));
    } else {
        OK(larder_append(cache, KEY(n), S("v"), NULL));
    }

    if (change == TAKE)
        OK(larder_take(cache, KEY(n), value, sizeof value, NULL));
    else if (change == TOUCH)
        OK(larder_touch(cache, KEY(n), 1));
    else if (change == HDEL)
        OK(larder_hdel(cache, KEY(n), &field, 1, NULL));
    else if (change == INVALIDATE)
        OK(larder_invalidate(cache, KEY(n)));
}

/* Each key is read once it is gone. That is a gain only if eviction alone removed it. */
TEST_EACH(every_kind_of_write_and_delete_is_sampled, CHANGES)
{
    struct larder *cache = cache_new(4 * MIB, "clock");
    const uint64_t keys = 500;

    if (_i == FILL || _i == INVALIDATE) {
        OK(larder_follow(cache, &(struct larder_upstream){.bound_ms = 60000}));
        OK(larder_link_renew(cache, larder_link_clock()));
    }
    for (uint64_t n = 0; n < keys; n++)
        change_key(cache, (enum change)_i, n);
    if (_i == DEL_PREFIX)
        OK(larder_del_prefix(cache, "", 0, NULL));
    sleep_ms(_i == TOUCH ? 2 : 0);
    items_set(cache, keys, keys + 14000, 1000, 0);
    ck_assert_uint_eq(items_get(cache, 0, keys), 0);
    if (_i < TAKE)
        ck_assert_double_gt(promised_gain(cache), 0.25);
    else
        ck_assert_double_lt(promised_gain(cache), 0.01);
}

TEST(a_new_size_or_policy_starts_the_advice_over)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    struct larder_advice advice;

    EXPECT(LARDER_MISS, larder_advise(cache, &advice));
    for (int change = 0; change < 2; change++) {
        serve(cache, 1, 8);
        serve(cache, 1, 8);
        OK(change ? larder_set_policy(cache, "clock") : larder_resize(cache, 8 * MIB));
        EXPECT(LARDER_MISS, larder_advise(cache, &advice));
        serve(cache, 1, 8);
        advice = advice_of(cache);
        ck_assert_uint_eq(advice.reads, 1);
        ck_assert_uint_eq(advice.points[PRESENT].size, 8 * MIB);
    }
}

static void serve_evenly(struct larder *cache, unsigned number)
{
    uint64_t seed = number;

    for (int i = 0; i < 100000; i++)
        serve(cache, draw(&seed) % 20000, 1000);
}

/* Under uniform traffic, the hit ratio is the share of the keys that the cache holds. */
TEST(several_workers_feed_one_advice)
{
    struct larder *cache = cache_new(8 * MIB, "allkeys-random");

    workers_run(4, serve_evenly, cache);

    struct larder_advice advice = advice_of(cache);
    double present = advice.points[PRESENT].hit_ratio;
    ck_assert_uint_eq(advice.reads, 400000);
    ck_assert_double_eq_tol(advice.points[HALF].hit_ratio, present / 2, 0.08);
    ck_assert_double_eq_tol(advice.points[TWICE].hit_ratio, present * 2, 0.1);
    ck_assert_double_ge(advice.points[EIGHTFOLD].hit_ratio, 0.85);
}
