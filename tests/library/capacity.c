/* The ceiling holds, and what fits does not depend on what came before. */
#include <sys/stat.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

TEST(the_file_never_takes_more_than_the_size)
{
    static const uint64_t sizes[] = {MIB, MIB + 12345, 3 * MIB - 1, 10000000};
    struct stat file;

    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct larder *cache = cache_new(sizes[i], NULL);

        items_set(cache, 0, sizes[i] / 400, 1000, 0);
        ck_assert_int_eq(stat(cache_path("test"), &file), 0);
        ck_assert_uint_le((uint64_t)file.st_blocks * 512, sizes[i]);
        ck_assert_uint_gt((uint64_t)file.st_blocks * 512, sizes[i] - 64 * KIB);
        ck_assert_uint_eq(stats_of(cache).size_bytes, sizes[i]);
        assert_sound(cache);
        OK(larder_remove("test"));
    }
}

/* Overrides getpagesize() for the library, so that a test can simulate larger pages. */
static int page_size;

int getpagesize(void)
{
    return page_size ? page_size : (int)sysconf(_SC_PAGESIZE);
}

TEST_EACH(the_least_size_works_with_larger_pages, 2)
{
    page_size = _i ? 65536 : 16384;

    struct larder *cache = cache_new(LARDER_SIZE_MIN + 12345, NULL);
    ck_assert_uint_eq(info_of(cache).file_bytes, LARDER_SIZE_MIN);
    items_set(cache, 0, 20, LARDER_SIZE_MIN / 4, 0);
    OK(larder_resize(cache, 2 * MIB + 12345));
    ck_assert_uint_le(info_of(cache).file_bytes, 2 * MIB);
    ck_assert(item_get(cache, 19));
    assert_sound(cache);
}

TEST(a_big_value_among_tiny_items_evicts_about_its_size)
{
    struct larder *cache = cache_new(MIB, NULL);

    items_set(cache, 0, 50000, 48, 0);

    uint64_t before = stats_of(cache).payload_bytes;
    OK(item_set(cache, 50000, 20000, 0));
    ck_assert(item_get(cache, 50000));
    ck_assert_uint_ge(stats_of(cache).payload_bytes, before - 20000);
}

TEST_EACH(the_largest_value_and_small_ones_alternate, 9)
{
    struct larder *cache = cache_new(MIB, larder_policy_name((size_t)_i));

    for (uint64_t round = 0; round < 30; round++) {
        OK(item_set(cache, round, MIB / 4, 3600000));
        items_set(cache, 1000 + 2000 * round, 3000 + 2000 * round, 40, 3600000);
        items_get(cache, 0, 3000 + 2000 * round);
    }
    assert_sound(cache);
}

TEST_EACH(a_full_cache_drops_few_items_at_once, 3)
{
    static const size_t lengths[] = {1, 100, 3000};
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t most = 0, items = 0;

    for (uint64_t n = 0; n < 3 * MIB / (lengths[_i] + 64); n++) {
        OK(item_set(cache, n, lengths[_i], 0));
        if (n % 3 == 0)
            item_get(cache, n / 2);

        uint64_t now = stats_of(cache).items;
        most = now < items && items - now > most ? items - now : most;
        items = now;
    }
    ck_assert_uint_gt(most, 0);
    ck_assert_uint_lt(most, items / 25);
}

TEST(tiny_items_fill_the_index_and_no_set_is_refused)
{
    struct larder *cache = cache_new(MIB, NULL);

    for (uint32_t n = 0; n < 200000; n++) {
        OK(larder_set(cache, &n, sizeof n, NULL, 0, 0));
        OK(larder_exists(cache, &n, sizeof n));
    }
    ck_assert_uint_gt(stats_of(cache).items, 40000);
    assert_sound(cache);
}

TEST(as_much_fits_whatever_was_stored_before)
{
    static const size_t lengths[] = {10, 33000, 700, 200000, 60, 5000};
    struct larder *cache = cache_new(4 * MIB, NULL);
    uint64_t next = 0;

    items_set(cache, 0, 20000, 1000, 0);

    uint64_t first_day = stats_of(cache).items;
    for (size_t i = 0; i < COUNT(lengths); i++) {
        uint64_t count = 8 * MIB / (lengths[i] + 100);

        items_set(cache, next, next + count, lengths[i], 0);
        next += count;
    }
    items_set(cache, next, next + 20000, 1000, 0);
    ck_assert_uint_ge(items_count(cache, next, next + 20000), first_day * 94 / 100);
}

TEST_EACH(noeviction_refuses_and_goes_on_reading_and_deleting, 2)
{
    struct larder *cache = cache_new(4 * MIB, _i ? "volatile-lru" : "noeviction");
    uint64_t count = items_fill(cache, 0, 200, 0);

    SAYS(_i ? "volatile-lru evicts only keys with a TTL" : "noeviction evicts nothing");
    SAYS("maxmemory");
    ck_assert_uint_eq(stats_of(cache).refused_full, 1);
    EXPECT(LARDER_FULL, item_set(cache, 0, 100 * KIB, 0));
    ck_assert_uint_eq(items_get(cache, 0, count), count);

    /* The space of small items, scattered all over, serves large ones. */
    for (uint64_t n = 0; n < count; n += 2)
        OK(larder_del(cache, KEY(n)));
    ck_assert_uint_ge(items_fill(cache, count, 100 * KIB, 0), count / 2 * 200 / (100 * KIB));
    ck_assert_uint_eq(items_get(cache, 0, count), count / 2);
    assert_sound(cache);
}

TEST(a_single_deletion_makes_space_for_a_single_item)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    uint64_t count = items_fill(cache, 0, 200, 0), seed = 1;

    for (uint64_t round = 0; round < 500; round++) {
        uint64_t n = draw(&seed) % count;

        OK(larder_del(cache, KEY(n)));
        OK(item_set(cache, n, 200, 0));
    }
    ck_assert_uint_eq(items_get(cache, 0, count), count);
}

TEST(a_full_cache_lets_keys_be_given_a_ttl_and_keeps_its_reserve)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    uint64_t count = items_fill(cache, 0, 200, 0), first_count = count;

    for (uint64_t round = 0; round < 300; round++) {
        OK(larder_touch(cache, KEY(round * 7), round % 2 ? 0 : 3600000));
        OK(larder_touch(cache, KEY(round * 7), 0));
        count += items_fill(cache, count, 200, 0);
    }
    ck_assert_uint_lt(count, first_count + 80);
    ck_assert_uint_eq(items_get(cache, 0, count), count);
}

static uint64_t held;

static void overwrite(struct larder *cache, unsigned number)
{
    uint64_t seed = number;

    for (int round = 0; round < 30000; round++)
        OK(item_set(cache, draw(&seed) % held, 200, 0));
}

TEST_EACH(nine_tenths_full_takes_any_overwriting, 2)
{
    struct larder *cache = cache_new(_i ? 8 * MIB : MIB, "noeviction");

    held = items_fill(cache, 0, 200, 0) * 9 / 10;
    OK(larder_clear(cache));
    items_set(cache, 0, held, 200, 0);
    workers_run(6, overwrite, cache);
    ck_assert_uint_eq(items_get(cache, 0, held), held);
    ck_assert_uint_eq(stats_of(cache).items, held);
    assert_sound(cache);
}

static void add_and_delete(struct larder *cache, unsigned number)
{
    static char value[5000];

    for (int round = 0; round < 20000; round++) {
        enum larder_status status = larder_add(cache, S("one"), value, number % 2 ? 5000 : 500, 0);

        REQUIRE(status == LARDER_OK || status == LARDER_EXISTS);
        if (status == LARDER_OK)
            OK(larder_del(cache, S("one")));
    }
}

TEST(lost_races_leave_no_garbage_uncounted)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    uint64_t first_day = items_fill(cache, 0, 200, 0);

    OK(larder_clear(cache));
    workers_run(4, add_and_delete, cache);
    ck_assert_uint_eq(stats_of(cache).payload_bytes, 0);
    ck_assert_uint_ge(items_fill(cache, 0, 200, 0), first_day - first_day / 100);
}

static void write_quarters(struct larder *cache, unsigned number)
{
    for (uint64_t round = 0; round < 200; round++) {
        OK(item_set(cache, number * 3 + round % 3, MIB / 4, 0));
        item_get(cache, round % 18);
    }
}

TEST(six_writers_of_the_largest_value_all_finish)
{
    struct larder *cache = cache_new(MIB, NULL);

    workers_run(6, write_quarters, cache);
    ck_assert_uint_ge(stats_of(cache).items, 1);
    assert_sound(cache);
}

TEST(clear_removes_everything_and_gives_all_space_back)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    uint64_t count = items_fill(cache, 0, 10, 0);

    OK(larder_clear(cache));

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.items == 0 && stats.payload_bytes == 0 && stats.cleared == count);
    ck_assert_uint_ge(items_fill(cache, count, 10, 0), count * 95 / 100);
    ck_assert_uint_eq(items_get(cache, 0, count), 0);
    ck_assert_uint_eq(stats_of(cache).evictions, 0);
}
