/*
 * Which keys survive. Each story runs on a cache made with its policy, on one switched to it after
 * use, and on its nearest sibling, which must end differently.
 */
#include "support/cache.h"

#define LENGTH 200
#define HOUR UINT64_C(3600000)

static struct larder *cache;
static uint64_t capacity, next, ttl; /* How many items fit, the next new one, and its TTL. */

struct run {
    uint64_t first, end;
};

/* Writes `percent` of the cache's capacity in new items. */
static struct run add(unsigned percent)
{
    struct run run = {next, next + capacity * percent / 100};

    items_set(cache, run.first, next = run.end, LENGTH, ttl);
    return run;
}

static void read_run(struct run run, unsigned times)
{
    while (times--)
        items_get(cache, run.first, run.end);
}

static bool kept(struct run run)
{
    return items_count(cache, run.first, run.end) >= (run.end - run.first) * 9 / 10;
}

static bool gone(struct run run)
{
    return items_count(cache, run.first, run.end) <= (run.end - run.first) / 10;
}

static bool survives_a_long_scan(void)
{
    struct run hot = add(20);

    add(10);
    read_run(hot, 2);
    add(1000);
    return kept(hot);
}

/* One hit is worth one more lap of the log, however long ago it was. */
static bool gives_one_second_chance(void)
{
    struct run early = add(10), unread = add(10);

    read_run(early, 3);
    add(150);

    bool spared = kept(early) && gone(unread);
    add(80);
    return spared && gone(early);
}

static bool keeps_the_recent_not_the_frequent(void)
{
    struct run frequent = add(10), recent = add(10);

    read_run(frequent, 30);
    add(70);
    read_run(recent, 1);
    add(60);
    return kept(recent) && gone(frequent);
}

static bool keeps_the_frequent_not_the_recent(void)
{
    struct run frequent = add(10), recent = add(10);

    read_run(frequent, 300);
    add(70);
    read_run(recent, 1);
    add(200);
    return kept(frequent) && gone(recent);
}

static bool heeds_neither_age_nor_use(void)
{
    struct run old = add(50), used = add(45);

    for (int round = 0; round < 7; round++) {
        read_run(used, 1);
        add(10);
    }
    return !kept(old) && !gone(old) && !kept(used) && !gone(used);
}

/* The few short lifetimes are the newest, the most read, and scattered among long ones. */
static bool evicts_the_nearest_deadline(void)
{
    struct run lasting = add(40), mixed = {next, next + capacity / 2};
    uint64_t lost[2] = {0};

    for (; next < mixed.end; next++)
        OK(item_set(cache, next, LENGTH, next % 2 ? HOUR : HOUR / 4));
    read_run(mixed, 3);
    add(22);
    for (uint64_t n = mixed.first; n < mixed.end; n++)
        lost[n % 2] += !items_count(cache, n, n + 1);
    return items_count(cache, lasting.first, lasting.end) == lasting.end - lasting.first &&
           lost[1] == 0 && lost[0] > capacity / 20;
}

static bool evicts_nothing(void)
{
    uint64_t count = items_fill(cache, next, LENGTH, ttl);

    return items_count(cache, next, next + count) == count;
}

static const struct story {
    const char *policy, *sibling;
    bool (*holds)(void);
} stories[] = {
    {"adaptive", "clock", survives_a_long_scan},
    {"clock", "allkeys-lru", gives_one_second_chance},
    {"allkeys-lru", "clock", keeps_the_recent_not_the_frequent},
    {"allkeys-lfu", "allkeys-lru", keeps_the_frequent_not_the_recent},
    {"allkeys-random", "allkeys-lru", heeds_neither_age_nor_use},
    {"volatile-lru", "volatile-lfu", keeps_the_recent_not_the_frequent},
    {"volatile-lfu", "volatile-lru", keeps_the_frequent_not_the_recent},
    {"volatile-random", "volatile-lru", heeds_neither_age_nor_use},
    {"volatile-ttl", "volatile-random", evicts_the_nearest_deadline},
    {"noeviction", "volatile-ttl", evicts_nothing},
};

static void start(const char *policy)
{
    ttl = HOUR;
    cache = cache_new(4 * MIB, policy);
    capacity = items_fill(cache, 0, LENGTH, ttl);
    OK(larder_remove("test"));
}

TEST_EACH(a_policy_keeps_its_keys, COUNT(stories))
{
    ck_assert_str_eq(larder_policy_name((size_t)_i), stories[_i].policy);
    start(stories[_i].policy);
    ck_assert_msg(stories[_i].holds(), "%s", stories[_i].policy);
}

TEST_EACH(a_sibling_policy_keeps_other_keys, COUNT(stories))
{
    start(stories[_i].sibling);
    ck_assert_msg(!stories[_i].holds(), "%s", stories[_i].sibling);
}

TEST_EACH(a_policy_keeps_its_keys_after_a_live_switch, COUNT(stories))
{
    start(stories[_i].policy);
    OK(larder_set_policy(cache, stories[_i].sibling));

    struct run before = add(3);
    read_run(before, 20);
    OK(larder_set_policy(cache, stories[_i].policy));
    ck_assert_str_eq(info_of(cache).policy, stories[_i].policy);
    ck_assert_uint_eq(stats_of(cache).items, before.end);
    ck_assert_msg(stories[_i].holds(), "%s", stories[_i].policy);
}

TEST(heat_of_one_policy_means_nothing_to_the_next)
{
    start("allkeys-lfu");

    struct run once_hot = add(50);
    read_run(once_hot, 50);
    OK(larder_set_policy(cache, "adaptive"));
    add(120);
    ck_assert(gone(once_hot));
}

/* The four volatile policies, set at creation and by a switch, with small values and big. */
TEST_EACH(an_item_without_a_ttl_is_never_evicted, 16)
{
    const char *policy = stories[5 + _i % 4].policy;
    size_t length = _i & 8 ? 20000 : LENGTH;
    uint64_t count = 2 * MIB / (length + 40);

    cache = cache_new(4 * MIB, _i & 4 ? "adaptive" : policy);
    for (uint64_t n = 0; n < count; n++)
        OK(item_set(cache, n, length, n % 2 * HOUR));
    OK(larder_set_policy(cache, policy));
    items_set(cache, count, 6 * count, length, HOUR);

    /* Items without a TTL then drive out every last one that has one. */
    uint64_t end = 6 * count;
    while (item_set(cache, end, length, 0) == LARDER_OK)
        end++;
    SAYS(policy);
    for (uint64_t n = 0; n < end; n++)
        REQUIRE(item_get(cache, n) == (n < count ? n % 2 == 0 : n >= 6 * count));
}

TEST(adaptive_follows_a_hot_set_that_moves)
{
    start("adaptive");
    for (uint64_t first = 0; first < 5 * capacity; first += capacity) {
        uint64_t size = capacity * 6 / 10, hits = 0;

        for (int pass = 0; pass < 8; pass++) {
            hits = 0;
            for (uint64_t n = first; n < first + size; n++)
                if (item_get(cache, n))
                    hits++;
                else
                    OK(item_set(cache, n, LENGTH, 0));
        }
        ck_assert_uint_gt(hits, size * 9 / 10);
    }
}

TEST(adaptive_is_not_fooled_by_a_burst_of_reads)
{
    struct run bursts = {0, 0};

    start("adaptive");
    for (; bursts.end < capacity / 5; bursts.end = ++next) {
        OK(item_set(cache, next, LENGTH, ttl));
        read_run((struct run){next, next + 1}, 3);
    }
    add(200);
    ck_assert(gone(bursts));
}

TEST_EACH(a_big_value_in_use_outlives_small_ones_that_are_not, 4)
{
    start(stories[_i].policy);
    OK(item_set(cache, 999999, 700 * KIB, 0));
    for (int round = 0; round < 100; round++) {
        add(5);
        ck_assert_msg(item_get(cache, 999999), "round %d", round);
    }
}
