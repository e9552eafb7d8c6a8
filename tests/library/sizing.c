/* The index follows the number of items, and no small write does much of anyone's work. */
#include <stdlib.h>
#include <sys/param.h>

#include "support/cache.h"
#include "support/workers.h"

static unsigned payload_percent(struct larder *cache)
{
    struct larder_stats stats = stats_of(cache);

    return (unsigned)(100 * stats.payload_bytes / stats.size_bytes);
}

TEST_EACH(the_index_takes_only_what_the_items_need, 2)
{
    static const struct {
        size_t length;
        unsigned percent;
    } phases[] = {{32, 68}, {1024, 88}, {8, 56}, {10240, 87}, {100, 78}};
    struct larder *cache = cache_new(16 * MIB, _i ? "noeviction" : "clock");

    for (size_t i = 0; i < COUNT(phases); i++) {
        uint64_t first = i * 10000000, count = 40 * MIB / (phases[i].length + ITEM_KEY_LEN);

        if (_i) {
            OK(larder_del_prefix(cache, NULL, 0, NULL));
            items_fill(cache, first, phases[i].length, 0);
        } else {
            items_set(cache, first, first + count, phases[i].length, 0);
        }
        ck_assert_uint_ge(payload_percent(cache), phases[i].percent);
        assert_sound(cache);
    }
}

#define LASTING 3000

/* Between the scan's calls, the index grows to thirty times its size, and shrinks again. */
TEST(a_scan_gives_each_lasting_key_once_while_the_index_migrates)
{
    struct larder *cache = cache_new(8 * MIB, "volatile-lru");
    static unsigned seen[LASTING];
    char key[LARDER_KEY_MAX];
    uint64_t next = LASTING, given = 0, most = 0;
    size_t length;

    items_set(cache, 0, LASTING, 10, 0);
    for (uint64_t cursor = 0; larder_scan(cache, &cursor, key, &length, NULL) == LARDER_OK;) {
        uint64_t n = strtoul(strchr(key, ':') + 1, NULL, 10);
        bool small = given / 750 % 2 == 0;

        if (n >= LASTING)
            continue;
        seen[n]++;
        items_set(cache, next, next + (small ? 200 : 10), small ? 4 : 2000, 3600000);
        next += 200;
        if (++given % 750 == 0)
            most = MAX(most, stats_of(cache).items);
    }
    for (unsigned n = 0; n < LASTING; n++)
        ck_assert_uint_eq(seen[n], 1);
    ck_assert_uint_gt(most, 100000);
    ck_assert_uint_gt(payload_percent(cache), 75);
    assert_sound(cache);
}

/* The most that any one of these small sets has had to copy. */
static uint64_t most_moved(struct larder *cache, uint64_t first, uint64_t count)
{
    uint64_t most = 0, before = stats_of(cache).moved_bytes;

    for (uint64_t n = first; n < first + count; n++) {
        OK(item_set(cache, n, 100, 3600000));

        uint64_t moved = stats_of(cache).moved_bytes;
        most = MAX(most, moved - before);
        before = moved;
    }
    return most;
}

TEST_EACH(a_small_set_copies_little_beside_warm_values_and_evicts_none_of_them, 4)
{
    static const size_t lengths[] = {100, 100000, 3 * MIB, 3 * MIB};
    struct larder *cache = cache_new(16 * MIB, _i == 3 ? "clock" : NULL);
    uint64_t warm = 9 * MIB / (lengths[_i] + 24), next = 1000000;

    items_set(cache, 0, warm, lengths[_i], 3600000);
    items_set(cache, next, next + 30000, 100, 3600000);
    for (int round = 0; round < 8; round++) {
        for (int read = 0; read < 3; read++)
            ck_assert_uint_eq(items_get(cache, 0, warm), warm);
        ck_assert_uint_le(most_moved(cache, next += 30000, 8000), 128 * KIB);
    }
    ck_assert_uint_gt(stats_of(cache).evictions, 20000);
    ck_assert_uint_gt(stats_of(cache).moved_bytes, 4 * MIB);
}

static const char *const heeding[] = {"adaptive",    "clock",        "allkeys-lru",
                                      "allkeys-lfu", "volatile-lru", "volatile-lfu"};

TEST_EACH(many_small_hot_keys_outlast_a_few_large_cold_values, COUNT(heeding))
{
    struct larder *cache = cache_new(16 * MIB, heeding[_i]);

    items_set(cache, 0, 500, 100, 3600000);
    for (uint64_t n = 1000; n < 1250; n++) {
        ck_assert_uint_eq(items_get(cache, 0, 500), 500);
        OK(item_set(cache, n, 300000, 3600000));
    }
    ck_assert_uint_gt(stats_of(cache).evictions, 150);
}
