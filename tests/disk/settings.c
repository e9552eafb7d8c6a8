/* Edits of the tier's settings, and of others in a cache that has one. */
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#include "disk/tiered.h"
#include "support/machine.h"

#define ITEMS 600

static struct larder *stocked(uint64_t disk_size)
{
    struct larder *cache = tiered_new(MIB, disk_size, "clock");

    items_set(cache, 0, ITEMS, PAGE, HOUR_MS);
    return cache;
}

static struct larder *declaring(const char *name, uint64_t disk_size)
{
    return cache_open("test", &(struct larder_options){.disk = name ? disk_path(name) : NULL,
                                                       .disk_size = disk_size});
}

TEST(a_tier_is_added_to_a_live_cache_and_its_older_handles_use_it)
{
    struct larder *old = cache_new(MIB, NULL);

    items_set(old, 0, 100, PAGE, HOUR_MS);
    declaring("tier", 4 * MIB);
    items_set(old, 100, ITEMS, PAGE, HOUR_MS);
    ck_assert_uint_eq(items_get(old, 0, ITEMS), ITEMS);
}

TEST(a_tier_that_cannot_be_added_is_pending_and_the_cache_goes_on)
{
    struct larder *old = cache_new(MIB, NULL);

    OK(item_set(old, 1, PAGE, 0));
    REQUIRE(write_file(disk_path("tier"), "precious"));

    struct larder *new = declaring("tier", 4 * MIB);
    ck_assert(item_get(new, 1) && !disk_of(new).size && info_of(new).pending_disk);
    ck_assert(strstr(info_of(new).pending_reason, "cannot be used"));
    REQUIRE(unlink(disk_path("tier")) == 0);
    new = declaring("tier", 4 * MIB);
    ck_assert(disk_of(new).size == 4 * MIB && !info_of(new).pending_disk);
    ck_assert(!info_of(new).pending_disk_size && !info_of(new).pending_reason);
}

TEST(growing_keeps_every_value_and_uses_the_new_space)
{
    struct larder *cache = stocked(2 * MIB);

    declaring("tier", 8 * MIB);
    ck_assert(disk_stat("tier").st_size == 8 * MIB && disk_stat("tier").st_blocks >= 8 * 2048);
    items_set(cache, ITEMS, 3 * ITEMS, PAGE, HOUR_MS);
    ck_assert_uint_eq(items_peek(cache, 0, 3 * ITEMS), 3 * ITEMS);
}

TEST(growth_that_has_no_room_is_pending)
{
    struct larder *cache = stocked(2 * MIB);

    declaring("tier", LARDER_DISK_SIZE_MAX);
    ck_assert(info_of(cache).pending_disk_size == LARDER_DISK_SIZE_MAX &&
              disk_of(cache).size == 2 * MIB);
    ck_assert(strstr(info_of(cache).pending_reason, "too little space"));
    ck_assert_uint_eq(items_peek(cache, 0, ITEMS), ITEMS);
}

TEST(a_lower_size_waits_for_the_handles_that_declare_more)
{
    struct larder *old = stocked(8 * MIB), *new = declaring("tier", 4 * MIB);

    ck_assert(disk_of(new).size == 8 * MIB && info_of(new).pending_disk_size == 4 * MIB);
    larder_close(old);
    new = declaring("tier", 4 * MIB);
    ck_assert(disk_stat("tier").st_size == 4 * MIB && !info_of(new).pending_disk_size);
    ck_assert_uint_eq(items_peek(new, 0, ITEMS), ITEMS);
}

TEST(shrinking_evicts_the_values_past_the_end_for_good)
{
    struct larder *cache = stocked(4 * MIB);

    OK(larder_set_disk(cache, NULL, MIB));
    ck_assert_uint_gt(stats_of(cache).disk_evictions, 0);
    OK(larder_set_disk(cache, NULL, 4 * MIB));

    uint64_t left = items_count(cache, 0, ITEMS);
    ck_assert(left > 400 && left < ITEMS && items_peek(cache, 0, ITEMS) == left);
    ck_assert_uint_eq(stats_of(cache).disk_evictions, ITEMS - left);
}

TEST(an_unchanged_restart_does_not_undo_an_administrators_change)
{
    OK(larder_set_disk(stocked(4 * MIB), NULL, 2 * MIB));
    ck_assert_uint_eq(disk_of(declaring("tier", 4 * MIB)).size, 2 * MIB);
    OK(larder_set_disk(cache_open("test", NULL), NULL, UINT64_MAX));
    ck_assert_uint_eq(disk_of(declaring("tier", 4 * MIB)).size, 0);
}

TEST(turning_the_tier_off_evicts_its_values_and_removes_its_file)
{
    larder_close(stocked(4 * MIB));

    struct larder *cache = declaring(NULL, UINT64_MAX);
    struct larder_stats stats = stats_of(cache);
    ck_assert(!disk_stat("tier").st_ino && !stats.disk_size_bytes && !stats.disk_items);
    ck_assert(stats.items + stats.disk_evictions == ITEMS && items_get(cache, 0, ITEMS) > 150);
    items_set(cache, ITEMS, 2 * ITEMS, PAGE, HOUR_MS);
    assert_sound(cache);
    ck_assert_uint_eq(disk_of(declaring("tier", 2 * MIB)).size, 2 * MIB);
}

TEST_EACH(a_new_path_keeps_the_values, 2)
{
    struct larder *cache = stocked(4 * MIB);

    if (_i)
        REQUIRE(chdir(disk_path("")) == 0 && rename("tier", "moved") == 0);
    declaring("moved", 4 * MIB);
    ck_assert(!disk_stat("tier").st_ino && disk_stat("moved").st_size == 4 * MIB);
    ck_assert_uint_eq(items_peek(cache, 0, ITEMS), ITEMS);
    ck_assert_uint_eq(items_peek(cache_open("test", NULL), 0, ITEMS), ITEMS);
}

TEST(a_path_that_the_file_cannot_be_renamed_to_waits_until_it_holds_no_value)
{
    struct larder *cache = stocked(4 * MIB);

    REQUIRE(chdir(disk_path("")) == 0 && mkdir("far", 0700) == 0);
    NEEDS(private_mounts() && mount("far", "far", NULL, MS_BIND, NULL) == 0);
    declaring("far/tier", 4 * MIB);
    ck_assert(info_of(cache).pending_disk && items_peek(cache, 0, ITEMS) == ITEMS);
    EXPECT(LARDER_INVALID, larder_set_disk(cache, disk_path("far/tier"), 0));
    SAYS("move it there");
    OK(larder_clear(cache));
    declaring("far/tier", 4 * MIB);
    ck_assert(!info_of(cache).pending_disk && !disk_stat("tier").st_ino);
    items_set(cache, 0, ITEMS, PAGE, HOUR_MS);
    ck_assert_uint_eq(items_peek(cache, 0, ITEMS), ITEMS);
}

TEST(a_policy_that_would_protect_a_spilled_key_is_refused)
{
    struct larder *cache = stocked(8 * MIB);

    EXPECT(LARDER_INVALID, larder_set_policy(cache, "noeviction"));
    SAYS("would protect keys whose values are on the disk");
    ck_assert_str_eq(info_of(cache).policy, "clock");
    OK(larder_set_policy(cache, "volatile-lru"));
    OK(larder_set_policy(cache, "clock"));
    OK(item_set(cache, ITEMS, PAGE, 0));
    push_out(cache, KEY(ITEMS));
    EXPECT(LARDER_INVALID, larder_set_policy(cache, "volatile-lru"));
    OK(larder_del_prefix(cache, "", 0, NULL));
    OK(larder_set_policy(cache, "noeviction"));
}

TEST_EACH(such_a_policy_stays_pending_when_it_is_declared, 2)
{
    larder_close(stocked(4 * MIB));

    /* With a ring, the open rebuilds the cache. */
    struct larder *cache = cache_open(
        "test", &(struct larder_options){
                    .size = 2 * MIB, .policy = "noeviction", .events_size = _i * 4 * KIB});
    ck_assert_str_eq(info_of(cache).policy, "clock");
    ck_assert_str_eq(info_of(cache).pending_policy, "noeviction");
    ck_assert(strstr(info_of(cache).pending_reason, "on the disk"));
    ck_assert_uint_eq(items_peek(cache, 0, ITEMS), ITEMS);
}

TEST(a_rebuild_carries_the_tier_and_its_values_over)
{
    struct larder *cache = stocked(8 * MIB);
    uint64_t id = info_of(cache).id, spilled = stats_of(cache).disk_items;

    larder_close(cache);
    cache = cache_open("test", &(struct larder_options){.size = 2 * MIB, .events_size = 4 * KIB});
    ck_assert(info_of(cache).id != id && stats_of(cache).disk_items == spilled);
    items_set(cache, ITEMS, 2 * ITEMS, PAGE, HOUR_MS);
    ck_assert_uint_eq(items_get(cache, 0, 2 * ITEMS), 2 * ITEMS);
    assert_sound(cache);
    OK(larder_remove("test"));
    ck_assert(!disk_stat("tier").st_ino);
}

TEST(a_rebuild_to_a_lower_size_keeps_the_stubs_before_the_values)
{
    struct larder *cache = tiered_new(40 * MIB, 64 * MIB, "clock");

    stay_on_one_cpu();
    items_set(cache, 0, 12000, PAGE, 0);

    uint64_t spilled = stats_of(cache).disk_items;
    larder_close(cache);
    cache = cache_open("test", &(struct larder_options){.size = MIB});
    ck_assert(info_of(cache).size == MIB && stats_of(cache).disk_items == spilled &&
              spilled > 2000);
    ck_assert_uint_eq(items_peek(cache, 0, 2000), 2000);
}

TEST(a_replacement_keeps_the_tier_and_serves_nothing_from_it)
{
    struct larder *cache = stocked(4 * MIB);

    cache_open("test",
               &(struct larder_options){.creation = LARDER_CREATE_REPLACE, .disk_size = 3 * MIB});
    ck_assert(!items_get(cache, 0, ITEMS) && disk_stat("tier").st_size == 3 * MIB);
    items_set(cache, 0, ITEMS, PAGE, HOUR_MS);
    ck_assert_uint_eq(items_get(cache, 0, ITEMS), ITEMS);
    cache_open("test", &(struct larder_options){.creation = LARDER_CREATE_REPLACE,
                                                .disk = disk_path("other")});
    ck_assert(!disk_stat("tier").st_ino && disk_stat("other").st_size == 3 * MIB);
}

TEST(a_replacement_whose_tier_is_refused_leaves_the_old_cache_as_it_was)
{
    struct larder *cache = stocked(4 * MIB), *new;
    struct larder_options options = {.creation = LARDER_CREATE_REPLACE,
                                     .disk_size = LARDER_DISK_SIZE_MAX};

    EXPECT(LARDER_NO_MEMORY, larder_open("test", &options, &new));
    options.disk = disk_path("absent/tier");
    EXPECT(LARDER_SYSTEM, larder_open("test", &options, &new));
    ck_assert(items_peek(cache, 0, ITEMS) == ITEMS && disk_stat("tier").st_size == 4 * MIB);
}

TEST(a_handle_that_creates_on_writing_makes_no_file_until_then)
{
    struct larder *cache = tiered_open((struct larder_options){
        .size = MIB, .disk_size = 4 * MIB, .creation = LARDER_CREATE_ON_WRITE});

    ck_assert(!item_get(cache, 1) && !disk_stat("tier").st_ino && disk_of(cache).size == 4 * MIB);
    EXPECT(LARDER_MISS, larder_maintain(cache, 0, NULL));
    items_set(cache, 0, ITEMS, PAGE, HOUR_MS);
    ck_assert_uint_eq(items_get(cache, 0, ITEMS), ITEMS);
}
