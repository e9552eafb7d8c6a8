/* Spillers that are stopped or killed where it matters to the others, on the rig's clock. */
#include <sys/stat.h>

#include "faults/victim.h"
#include "rig/fillers.h"
#include "rig/stage.h"

#define SECOND UINT64_C(1000000)

static struct larder *given(const char *story)
{
    struct larder *cache = stage_begin_with_disk(1, "clock");

    trial_begin();
    fillers_start(cache, 20 * KIB);
    story_run(cache, SURVIVOR, story);
    return cache;
}

/* How many values a few more writes spill. */
static uint64_t spills_after(struct larder *cache, uint64_t microseconds)
{
    static uint64_t next = 500000;
    uint64_t before = stats_of(cache).disk_spills;

    *world.now += microseconds;
    items_set(cache, next, next + 100, 1200, LONG_MS);
    next += 100;
    return stats_of(cache).disk_spills - before;
}

TEST(no_write_follows_one_that_is_overdue_except_at_growing_intervals)
{
    struct larder *cache = given("overflow outrun!platter_write");

    ck_assert_uint_eq(spills_after(cache, SECOND / 5), 0);
    *world.now += SECOND;
    story_run(cache, SURVIVOR, "outrun@platter_write");
    ck_assert_uint_eq(spills_after(cache, 3 * SECOND), 0);
    ck_assert_uint_gt(spills_after(cache, SECOND), 50);
    ck_assert_uint_gt(spills_after(cache, SECOND / 5), 50);
}

TEST(the_values_that_a_dead_spiller_had_claimed_are_spilled_by_another)
{
    struct larder *cache = given("");

    OK(larder_clear(cache));
    items_set(cache, 0, 500, 1200, LONG_MS);
    story_run(cache, SURVIVOR,
              "spill_ahead spill_ahead spill_ahead spill_ahead spill_ahead@platter_write");
    *world.now += 2 * SECOND;
    items_set(cache, 500, 1200, 1200, LONG_MS);
    ck_assert_uint_eq(stats_of(cache).evictions, 0);

    struct larder_item item;
    for (uint64_t n = 0; n < 100; n++)
        REQUIRE(larder_peek(cache, KEY(n), NULL, 0, &item) == LARDER_OK && item.disk_bytes);
}

TEST(a_write_that_was_stopped_across_a_shrink_leaves_the_file_within_its_ceiling)
{
    struct stat file;

    given("grow_disk pass_middle set_big spill_key!platter_write shrink_disk resume");
    ck_assert(stat(disk_path("tier"), &file) == 0 && file.st_size == MIB);
}

TEST(a_value_stays_in_memory_if_the_ring_has_lapped_its_write)
{
    struct larder *cache = given("set_big spill_key!platter_write lap_disk resume");

    OK(larder_exists(cache, S(key_name(0))));
}

TEST(no_value_is_spilled_after_a_switch_of_policy_has_looked_for_stubs)
{
    struct larder *cache = given("set_big protect!policy_switch spill_key resume");

    ck_assert_str_eq(info_of(cache).policy, "volatile-lru");
    ck_assert_uint_eq(stats_of(cache).disk_items, 0);
}

TEST(a_writer_pauses_for_a_stopped_maintainer_only_once)
{
    struct larder *cache = given("overflow maintain!clean_cursor");

    world.slept = 0;
    ck_assert_uint_eq(spills_after(cache, 0) + spills_after(cache, 5 * SECOND), 0);
    ck_assert(world.slept >= SECOND / 100 && world.slept < SECOND / 90);
}
