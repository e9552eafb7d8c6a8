/* larder_read_stale(): an expired value, on request only. */
#include "support/cache.h"
#include "support/workers.h"

#define ANY_AGE UINT64_MAX

static char value[64 * KIB];
static struct larder_item item;

static enum larder_status read_stale(struct larder *cache, uint64_t n, uint64_t stale_ms)
{
    return larder_read_stale(cache, KEY(n), value, sizeof value, stale_ms, &item);
}

/* In one record, and in chunks. */
TEST_EACH(an_expired_value_is_given_and_stays, 2)
{
    struct larder *cache = cache_new(MIB, NULL);
    size_t length = _i ? 50000 : 50;

    pattern_fill(value, length, 1);
    OK(larder_put(cache, KEY(1), value, length,
                  &(struct larder_put_options){.flags = 300, .ttl_ms = 1, .note = 7}));
    sleep_ms(3);
    for (int round = 0; round < 2; round++) {
        EXPECT(LARDER_MISS, read_stale(cache, 1, 0));
        memset(value, 0, length);
        OK(read_stale(cache, 1, ANY_AGE));
        ck_assert(item.stale && item.ttl_ms == 0 && item.flags == 300 && item.note == 7);
        ck_assert(item.length == length && pattern_matches(value, length, 1));
    }

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.hits == 0 && stats.misses == 4 && stats.expirations == 0);
    assert_sound(cache);
    ck_assert(!item_get(cache, 1));
    EXPECT(LARDER_MISS, read_stale(cache, 1, ANY_AGE));
    ck_assert_uint_eq(stats_of(cache).expirations, 1);
}

TEST_EACH(a_live_value_is_a_hit, 2)
{
    struct larder *cache = cache_new(MIB, NULL);

    OK(item_set(cache, 1, _i ? 50000 : 50, 60000));
    OK(read_stale(cache, 1, 0));
    ck_assert(!item.stale && item.ttl_ms > 0 && pattern_matches(value, item.length, 1));
    EXPECT(LARDER_MISS, read_stale(cache, 2, ANY_AGE));
    ck_assert(stats_of(cache).hits == 1 && stats_of(cache).misses == 1);
}

TEST(a_value_that_is_too_old_is_a_miss)
{
    struct larder *cache = cache_new(MIB, NULL);

    OK(item_set(cache, 1, 50, 1));
    sleep_ms(12);
    EXPECT(LARDER_MISS, read_stale(cache, 1, 10));
    OK(read_stale(cache, 1, 3600000));
}

TEST(what_was_deleted_or_cleared_is_not_stale)
{
    struct larder *cache = cache_new(MIB, NULL);

    items_set(cache, 0, 2, 50, 1);
    sleep_ms(3);
    OK(read_stale(cache, 0, ANY_AGE));
    EXPECT(LARDER_MISS, larder_del(cache, KEY(0)));
    EXPECT(LARDER_MISS, read_stale(cache, 0, ANY_AGE));
    OK(read_stale(cache, 1, ANY_AGE));
    OK(larder_clear(cache));
    EXPECT(LARDER_MISS, read_stale(cache, 1, ANY_AGE));
}

TEST(a_counter_may_be_stale_but_not_a_collection)
{
    struct larder *cache = cache_new(MIB, NULL);

    for (int i = 0; i < 3; i++)
        OK(larder_incr(cache, KEY(1), 4, 0, NULL));
    OK(larder_hincrby(cache, KEY(2), S("field"), 1, NULL));
    EXPECT(LARDER_WRONG_TYPE, read_stale(cache, 2, ANY_AGE));
    OK(larder_touch(cache, KEY(1), 1));
    OK(larder_touch(cache, KEY(2), 1));
    sleep_ms(3);
    OK(read_stale(cache, 1, ANY_AGE));
    ck_assert(item.stale && item.length == 2 && memcmp(value, "12", 2) == 0);
    EXPECT(LARDER_MISS, read_stale(cache, 2, ANY_AGE));
}

TEST(it_takes_no_lease_and_reads_what_a_lease_carries)
{
    struct larder *cache = cache_new(MIB, NULL);
    const struct larder_lease_options no_wait = {.no_wait = true};

    OK(item_set(cache, 1, 50, 1));
    sleep_ms(3);
    OK(read_stale(cache, 1, ANY_AGE));
    for (uint64_t n = 1; n <= 2; n++)
        EXPECT(LARDER_MISS, larder_lease(cache, KEY(n), value, sizeof value, &no_wait, &item));
    OK(read_stale(cache, 1, ANY_AGE));
    ck_assert(item.stale && item.ttl_ms == 0 && pattern_matches(value, 50, 1));
    EXPECT(LARDER_MISS, read_stale(cache, 2, ANY_AGE));
}

static void *allocate(void *arg, size_t size)
{
    return size <= sizeof value ? arg : NULL;
}

TEST(a_read_only_handle_reads_one_into_a_growing_buffer)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder *viewer = cache_open("test", &(struct larder_options){.read_only = true});
    const struct larder_read_options options = {LARDER_AS_READ_STALE, .stale_ms = ANY_AGE};

    OK(item_set(cache, 1, 50000, 1));
    sleep_ms(3);
    OK(larder_read_into(viewer, KEY(1), &(struct larder_buffer){.allocate = allocate, .arg = value},
                        &options, &item));
    ck_assert(item.stale && item.length == 50000 && pattern_matches(value, item.length, 1));
}

TEST(stale_values_give_their_space_up_first)
{
    struct larder *cache = cache_new(MIB, NULL);

    items_set(cache, 0, 2500, 200, 100);
    sleep_ms(102);
    for (uint64_t n = 0; n < 2500; n++)
        read_stale(cache, n, ANY_AGE);
    items_set(cache, 2500, 5000, 200, 0);
    ck_assert_uint_eq(stats_of(cache).evictions, 0);
    assert_sound(cache);
}
