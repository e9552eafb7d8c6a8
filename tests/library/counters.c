/* Each statistic moves when it should, and looking moves none. */
#include "support/cache.h"
#include "support/workers.h"

TEST(a_short_story_is_counted_exactly)
{
    struct larder *cache = cache_new(MIB, NULL);

    items_set(cache, 0, 10, 100, 0);
    OK(item_set(cache, 0, 30, 0));
    OK(item_set(cache, 10, 50000, 0));
    items_get(cache, 8, 10);
    items_get(cache, 20, 23);
    OK(larder_del(cache, KEY(1)));

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.writes == 12 && stats.deletes == 1 && stats.items == 10);
    ck_assert(stats.hits == 2 && stats.misses == 3);
    ck_assert_uint_eq(stats.payload_bytes, 10 * ITEM_KEY_LEN + 8 * 100 + 30 + 50000);
    ck_assert_uint_eq(stats.dead_bytes, 2 * 124);
    ck_assert_uint_gt(stats.free_bytes, MIB * 7 / 10);
    assert_sound(cache);
}

TEST(item_bytes_is_the_sum_of_the_footprints)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t cursor = 0, footprints = 0;
    char key[LARDER_KEY_MAX];
    struct larder_item item;
    size_t key_len;

    items_set(cache, 0, 10, 100, 0);
    OK(item_set(cache, 0, 30, 60000));
    OK(larder_del(cache, KEY(1)));
    while (larder_scan(cache, &cursor, key, &key_len, &item) == LARDER_OK)
        footprints += item.footprint;
    ck_assert_uint_gt(footprints, stats_of(cache).payload_bytes);
    ck_assert_uint_eq(stats_of(cache).item_bytes, footprints);
}

TEST(counters_can_be_read_since_the_last_clear)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_stats recent;
    uint64_t created, cleared;

    items_set(cache, 0, 10, 100, 0);
    items_get(cache, 0, 12);
    OK(larder_stats_since_clear(cache, &recent, &created));
    ck_assert(recent.writes == 10 && recent.hits == 10 && recent.misses == 2);

    OK(larder_clear(cache));
    items_set(cache, 0, 3, 100, 0);
    items_get(cache, 2, 4);
    OK(larder_stats_since_clear(cache, &recent, &cleared));
    ck_assert(recent.writes == 3 && recent.hits == 1 && recent.misses == 1 && recent.items == 3);
    ck_assert(created > 0 && cleared >= created);
    ck_assert_uint_eq(stats_of(cache).hits, 11);
}

TEST(every_item_that_left_has_a_cause)
{
    struct larder *cache = cache_new(MIB, "clock");

    for (uint64_t n = 0; n < 40000; n++) {
        OK(item_set(cache, n, n % 100 ? 100 : 9000, n % 7 ? 0 : 1));
        if (n % 3 == 0)
            item_get(cache, n);
        if (n % 11 == 0)
            larder_del(cache, KEY(n));
        if (n == 15000)
            OK(larder_clear(cache));
    }

    struct larder_stats stats = stats_of(cache);
    ck_assert_uint_eq(
        stats.items + stats.deletes + stats.expirations + stats.evictions + stats.cleared, 40000);
    ck_assert(stats.deletes && stats.expirations && stats.cleared && stats.cleanings);
    ck_assert(stats.evicted_unread > stats.evictions / 2 && stats.evicted_unread < stats.evictions);
    ck_assert_uint_gt(stats.moved_bytes, 0);
}

static void read_a_thousand(struct larder *cache, unsigned number)
{
    for (unsigned round = 0; round < 1000; round++)
        item_get(cache, (number + round) % 2);
}

TEST(reads_of_more_processes_than_shards_are_all_counted)
{
    struct larder *cache = cache_new(MIB, NULL);

    OK(item_set(cache, 0, 10, 0));
    read_a_thousand(cache, 0);
    workers_run(40, read_a_thousand, cache);
    workers_run(40, read_a_thousand, cache);
    ck_assert_uint_eq(stats_of(cache).hits, 81 * 500);
    ck_assert_uint_eq(stats_of(cache).misses, 81 * 500);
}
