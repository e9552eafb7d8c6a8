/* Spillers that are stopped or killed where it matters to the others, on the rig's clock. */
#include <sys/stat.h>

#include "faults/victim.h"
#include "rig/fillers.h"
#include "rig/platter.h"
#include "rig/spills.h"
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

static enum larder_status peek_at_key(struct larder *cache)
{
    return larder_peek(cache, S(key_name(0)), NULL, 0, NULL);
}

TEST(a_switch_that_began_with_no_tier_protects_no_value_on_the_disk)
{
    struct larder *cache = stage_begin(1, "clock");

    trial_begin();
    story_run(cache, SURVIVOR, "protect!policy_switch grow_disk");
    items_set(cache, 0, 1000, 1200, 0);
    story_run(cache, SURVIVOR, "resume");
    ck_assert_uint_gt(stats_of(cache).disk_items, 0);
    ck_assert_str_eq(info_of(cache).policy, "clock");
}

TEST(a_switch_waits_for_a_spiller_that_has_outlasted_the_tier)
{
    struct larder *cache = given("set_big spill_key!index_change drop_disk");

    EXPECT(LARDER_BUSY, larder_set_policy(cache, "noeviction"));
    story_run(cache, SURVIVOR, "resume");
    OK(larder_set_policy(cache, "noeviction"));
}

TEST(a_stopped_touch_revives_no_stub_after_a_switch)
{
    struct larder *cache = given("set_big_brief spill_key touch_long!index_change tick");

    OK(larder_set_policy(cache, "noeviction"));
    story_run(cache, SURVIVOR, "resume");
    EXPECT(LARDER_MISS, peek_at_key(cache));
}

TEST_EACH(growth_revives_no_key_that_a_shrink_has_lost, 2)
{
    struct larder *cache = given("grow_disk pass_middle set_big");

    story_run(cache, SURVIVOR,
              _i ? "spill_key shrink_disk@disk_cut" : "spill_key!index_change shrink_disk resume");
    EXPECT(LARDER_MISS, peek_at_key(cache));
    story_run(cache, SURVIVOR, "grow_disk");
    EXPECT(LARDER_MISS, peek_at_key(cache));
}

TEST(a_spiller_of_a_cache_that_has_been_replaced_leaves_the_file_alone)
{
    struct larder *cache = given("set_big spill_key!ring_advance");

    larder_close(cache_open("test", &(struct larder_options){.creation = LARDER_CREATE_REPLACE}));
    memset(platter(), 0, PLATTER_BYTES);
    story_run(cache, SURVIVOR, "resume");
    ck_assert(memcmp(platter(), platter() + 1, PLATTER_BYTES - 1) == 0);
}

TEST(no_stub_replaces_a_newer_value_in_the_place_of_the_one_that_was_copied)
{
    struct larder *cache = given("clear set_medium spill_key!platter_write");
    uint64_t copied = spills_locate(cache, key_name(0));
    unsigned char value[1280] = "newer";

    /* After a clear, the key is the first record of whichever segment is free. */
    do {
        items_set(cache, 0, world_below(1200), 900, 0);
        OK(larder_clear(cache));
        OK(larder_set(cache, S(key_name(0)), value, sizeof value, LONG_MS));
    } while (spills_locate(cache, key_name(0)) != copied);
    story_run(cache, SURVIVOR, "resume");
    OK(larder_get(cache, S(key_name(0)), value, sizeof value, NULL));
    ck_assert_mem_eq(value, "newer", 5);
}

TEST(a_write_that_ends_as_the_tier_is_turned_off_leaves_no_file_behind)
{
    struct larder *cache = given("set_big");
    pid_t spiller = victim_run(cache, FORERUNNER, "spill_key",
                               (struct fault){"platter_write", 1, SIGSTOP}, (struct rival){0});

    story_run(cache, SURVIVOR, "drop_disk!tier_forget");
    victim_resume(spiller);
    story_run(cache, SURVIVOR, "resume");
    ck_assert_int_ne(stat(disk_path("tier"), &(struct stat){0}), 0);
}

TEST(a_repair_that_is_killed_is_made_by_the_next_opener)
{
    struct larder *cache =
        given("unlink_disk create_with_disk@tier_name create_with_disk overflow");

    ck_assert_uint_gt(spills_after(cache, 0), 50);
}

TEST(a_file_that_is_made_while_the_mode_changes_gets_the_new_one)
{
    struct larder *cache = given("drop_disk");
    struct stat file;

    larder_close(cache_open("test", &(struct larder_options){.mode = 0666}));
    story_run(cache, SURVIVOR, "grow_disk!tier_name");
    larder_close(cache_open("test", &(struct larder_options){.mode = 0600}));
    story_run(cache, SURVIVOR, "resume");
    ck_assert(stat(disk_path("tier"), &file) == 0 && (file.st_mode & 0777) == 0600);
}

TEST_EACH(a_declaration_that_a_stopped_process_blocks_delays_no_write, 3)
{
    static const char *const stories[] = {"set_medium spill_key!index_change",
                                          "grow_disk!tier_resize", "grow_disk!tier_resize"};
    const struct larder_options policy = {.policy = "volatile-lru"},
                                size = {.disk = disk_path("tier"), .disk_size = 3 * MIB / 2};
    struct larder *other = given(stories[_i]),
                  *cache = cache_open("test", _i < 2 ? &policy : &size);

    ck_assert(info_of(cache).pending_reason);
    world.slept = 0;
    *world.now += SECOND;
    OK(item_set(cache, 1, 10, 0));
    ck_assert_uint_eq(world.slept, 0);
    story_run(other, SURVIVOR, "resume");
    *world.now += SECOND;
    OK(item_set(cache, 1, 10, 0));
    ck_assert(!info_of(cache).pending_reason);
}
