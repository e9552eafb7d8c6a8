/* struct larder_eviction: a put that may not evict, and one that counts what it evicts. */
#include "support/cache.h"
#include "support/workers.h"

/* On the fast path, on the general one, and in chunks. */
static const size_t lengths[] = {0, 100, 600, 20000};
static const char *const policies[] = {"adaptive", "allkeys-lru", "volatile-ttl"};

#define HOUR 3600000

static enum larder_status put(struct larder *cache, uint64_t n, size_t length,
                              struct larder_eviction *eviction)
{
    char value[20000];

    pattern_fill(value, length, n);
    return larder_put(cache, KEY(n), value, length,
                      &(struct larder_put_options){.ttl_ms = HOUR, .eviction = eviction});
}

static enum larder_status put_safely(struct larder *cache, uint64_t n, size_t length)
{
    struct larder_eviction eviction = {.forbidden = true};
    enum larder_status status = put(cache, n, length, &eviction);

    REQUIRE(eviction.count == 0);
    return status;
}

/* Returns the number of the first item that was refused. */
static uint64_t fill_safely(struct larder *cache, uint64_t n, size_t length)
{
    enum larder_status status;

    while ((status = put_safely(cache, n, length)) == LARDER_OK)
        n++;
    EXPECT(LARDER_FULL, status);
    return n;
}

TEST_EACH(a_put_that_may_not_evict_is_refused_when_full, COUNT(lengths) * COUNT(policies))
{
    struct larder *cache = cache_new(MIB, policies[_i / COUNT(lengths)]);
    size_t length = lengths[_i % COUNT(lengths)];
    uint64_t count = fill_safely(cache, 0, length);

    SAYS("this write may evict nothing");
    ck_assert_uint_eq(items_get(cache, 0, count + 1), count);

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.evictions == 0 && stats.refused_full == 1);
    ck_assert_uint_lt(stats.free_bytes + stats.dead_bytes, MIB / 8);

    for (uint64_t n = 0; n < count / 2; n++)
        OK(larder_del(cache, KEY(n)));
    ck_assert_uint_gt(fill_safely(cache, count, length), count + count / 3);
    ck_assert_uint_eq(stats_of(cache).evictions, 0);
    OK(item_set(cache, UINT32_MAX, length, HOUR));
    assert_sound(cache);
}

TEST(it_uses_the_space_of_expired_items)
{
    struct larder *cache = cache_new(MIB, NULL);

    items_set(cache, 0, 10000, 200, 1);
    sleep_ms(3);
    ck_assert_uint_gt(fill_safely(cache, 10000, 200), 13000);
}

TEST(it_overwrites_in_a_full_cache)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t count = fill_safely(cache, 0, 100), seed = 1;

    REQUIRE(count > 1000);
    for (int round = 0; round < 3000; round++)
        OK(put_safely(cache, round % 2 ? draw(&seed) % count : 7, 100));
    ck_assert_uint_eq(items_get(cache, 0, count), count);
    assert_sound(cache);
}

/* The ordinary puts leave victims half cleaned in the lane. */
TEST_EACH(puts_count_each_eviction, 2 * COUNT(policies))
{
    struct larder *cache = cache_open(
        "test", &(struct larder_options){
                    .size = MIB, .policy = policies[_i / 2], .events_size = _i % 2 * 16 * KIB});
    struct larder_eviction eviction = {0};
    uint64_t seed = 1, stored = 0;

    for (uint64_t n = 0; n < 6000; n++) {
        size_t length = lengths[draw(&seed) % (n % 16 ? 3 : 4)];

        if (draw(&seed) % 4 == 0)
            stored += put_safely(cache, n, length) == LARDER_OK;
        else
            OK(put(cache, n, length, &eviction));
        REQUIRE(eviction.count == stats_of(cache).evictions);
    }
    ck_assert(eviction.count > 1000 && stored > 1000);
    assert_sound(cache);
}

TEST(a_call_that_stores_nothing_evicts_nothing)
{
    struct larder *cache = cache_new(MIB, NULL);

    for (uint64_t n = 0; n < 20000; n++) {
        (void)put_safely(cache, n, 100);
        EXPECT(LARDER_MISS,
               larder_incr_with(cache, S("absent"), 1,
                                &(struct larder_incr_options){.must_exist = true}, NULL));
        if (n % 8 == 0)
            (void)larder_del(cache, KEY(n / 8));
    }
    ck_assert(stats_of(cache).refused_full > 0 && stats_of(cache).evictions == 0);
}

static void put_both_ways(struct larder *cache, unsigned number)
{
    for (uint64_t n = number; n < 40000; n += 4) {
        enum larder_status status =
            number % 2 ? put_safely(cache, n, 300) : item_set(cache, n, 300, 0);

        REQUIRE(status == LARDER_OK || (number % 2 && status == LARDER_FULL));
    }
}

TEST(ordinary_sets_go_on_beside_it)
{
    struct larder *cache = cache_new(MIB, NULL);

    workers_run(4, put_both_ways, cache);
    assert_sound(cache);
}

TEST(a_transaction_refuses_it)
{
    struct larder *cache = cache_new(MIB, NULL), *view;

    OK(larder_begin(cache, KEY(1), &view));
    EXPECT(LARDER_INVALID, put_safely(view, 1, 10));
    SAYS("outside the transaction");
    larder_close(view);
}
