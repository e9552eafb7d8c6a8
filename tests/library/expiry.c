/* Lifetimes. Each bound is checked against a clock read on the safe side of the call. */
#include <time.h>

#include "support/cache.h"
#include "support/workers.h"

TEST_EACH(an_item_is_served_until_its_time_and_never_after, 2)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t before = now_ms();

    OK(item_set(cache, 1, _i ? 50000 : 50, 300));
    for (uint64_t after = now_ms(), asked = after; item_get(cache, 1); asked = now_ms())
        REQUIRE(asked <= after + 300);
    ck_assert_uint_ge(now_ms(), before + 300);

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.expirations == 1 && stats.items == 0 && stats.payload_bytes == 0);
}

TEST(an_expired_key_is_absent_to_every_call)
{
    struct larder *cache = cache_new(MIB, NULL);
    char key[LARDER_KEY_MAX];
    int64_t result;

    items_set(cache, 0, 8, 10, 1);
    sleep_ms(3);
    EXPECT(LARDER_MISS, larder_scan(cache, &(uint64_t){0}, key, &(size_t){0}, NULL));
    ck_assert_uint_eq(items_count(cache, 0, 8), 0);
    ck_assert_uint_eq(stats_of(cache).expirations, 0);

    EXPECT(LARDER_MISS, larder_exists(cache, KEY(0)));
    EXPECT(LARDER_MISS, larder_touch(cache, KEY(1), 0));
    EXPECT(LARDER_MISS, larder_replace(cache, KEY(2), "", 0, 0));
    EXPECT(LARDER_MISS, larder_del(cache, KEY(3)));
    EXPECT(LARDER_MISS, larder_take(cache, KEY(4), key, sizeof key, NULL));
    OK(larder_add(cache, KEY(5), "", 0, 0));
    OK(larder_incr(cache, KEY(6), 1, 0, &result));
    ck_assert_int_eq(result, 1);
    OK(larder_put(cache, KEY(7), "", 0, &(struct larder_put_options){.keep_ttl = true}));
    OK(larder_exists(cache, KEY(7)));
    ck_assert_uint_eq(stats_of(cache).expirations, 8);
    ck_assert_uint_eq(stats_of(cache).deletes, 0);
}

TEST(a_date_reads_back_as_it_was_given)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t date;

    EXPECT(LARDER_MISS, larder_expiry(cache, KEY(1), &date));
    OK(item_set(cache, 1, 10, 0));
    OK(larder_expiry(cache, KEY(1), &date));
    ck_assert_uint_eq(date, 0);
    for (int64_t given = (time(NULL) + 3600) * 1000, end = given + 100; given < end; given++) {
        OK(larder_expire(cache, KEY(1), given, LARDER_EXPIRE_AT));
        OK(larder_expiry(cache, KEY(1), &date));
        ck_assert_int_eq((int64_t)date, given);
    }
}

TEST(a_ttl_too_large_for_the_clock_never_expires_early)
{
    static const uint64_t ttls[] = {UINT64_MAX, INT64_MAX, UINT64_MAX / 1000 + 1,
                                    UINT64_C(1) << 53};
    struct larder *cache = cache_new(MIB, "noeviction");
    uint64_t left;

    for (size_t n = 0; n < COUNT(ttls); n++)
        OK(item_set(cache, n, 10, ttls[n]));
    for (int round = 0; round < 10000; round++)
        OK(item_set(cache, 100, 200, 0));
    for (size_t n = 0; n < COUNT(ttls); n++) {
        OK(larder_ttl(cache, KEY(n), &left));
        ck_assert_uint_gt(left, UINT64_C(1) << 52);
    }
}

TEST(the_window_of_a_counter_does_not_slide)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t before = now_ms(), left;
    int64_t count;

    OK(larder_incr(cache, S("n"), 1, 200, &count));
    for (uint64_t after = now_ms(), asked = after;; asked = now_ms()) {
        OK(larder_incr(cache, S("n"), 1, 60000, &count));
        if (count == 1)
            break;
        REQUIRE(asked <= after + 200);
    }
    ck_assert_uint_ge(now_ms(), before + 200);
    OK(larder_ttl(cache, S("n"), &left));
    ck_assert(left > 30000 && left <= 60000);
}

/* The library's calls for the date come here, so that the machine's own date is left alone. */
static time_t date_shift;

time_t time(time_t *out)
{

    struct timespec real;

    clock_gettime(CLOCK_REALTIME_COARSE, &real);
    time_t now = real.tv_sec + date_shift;
    if (out)
        *out = now;
    return now;
}

TEST(setting_the_date_changes_no_ttl)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t left;

    OK(item_set(cache, 1, 10, 60000));
    OK(item_set(cache, 2, 10, 20));
    date_shift = 86400;
    ck_assert(item_get(cache, 1));
    date_shift = -86400;
    sleep_ms(22);
    ck_assert(!item_get(cache, 2));
    OK(larder_ttl(cache, KEY(1), &left));
    ck_assert(left > 30000 && left <= 60000 - 20);
}

static unsigned *winners;

static void race_to_add(struct larder *cache, unsigned number)
{
    for (uint64_t n = 0; n < 2000; n++)
        if (larder_add(cache, KEY(n), &number, sizeof number, 0) == LARDER_OK)
            __sync_fetch_and_add(&winners[n], 1);
}

TEST(one_add_wins_on_an_expired_key)
{
    struct larder *cache = cache_new(4 * MIB, NULL);

    winners = shared_memory(2000 * sizeof *winners);
    items_set(cache, 0, 1000, 10, 1);
    sleep_ms(3);
    workers_run(4, race_to_add, cache);
    for (uint64_t n = 0; n < 2000; n++)
        REQUIRE(winners[n] == 1);
    ck_assert_uint_eq(stats_of(cache).expirations, 1000);
}

/* Every policy, with values in one record and in chunks. */
TEST_EACH(expired_space_is_used_before_any_live_item, 20)
{
    struct larder *cache = cache_new(4 * MIB, larder_policy_name((size_t)_i / 2));
    size_t length = _i % 2 ? 30000 : 200;
    uint64_t count = 2800 * KIB / (length + 48);

    for (uint64_t n = 0; n < count; n++)
        OK(item_set(cache, n, length, n % 2 ? 3600000 : 500));
    sleep_ms(502);
    items_set(cache, count, count + count * 11 / 20, length, 3600000);
    ck_assert_uint_eq(stats_of(cache).evictions, 0);
    ck_assert_uint_gt(stats_of(cache).expirations, count / 8);
    ck_assert_uint_eq(items_get(cache, 0, count), count / 2);
}
