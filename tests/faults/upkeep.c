/* Migrations, slices and shrinks in states that a race seldom leaves. */
#include "api/handle.h"
#include "faults/victim.h"
#include "index/migration.h"
#include "rig/fillers.h"
#include "rig/indexing.h"
#include "rig/residents.h"
#include "rig/stage.h"
#include "store/orphans.h"

static struct larder *given(const char *policy, const char *story)
{
    struct larder *cache = stage_begin(1, policy);

    trial_begin();
    fillers_start(cache, 20 * KIB);
    story_run(cache, SURVIVOR, story);
    return cache;
}

static struct snapshot key_under_test(struct larder *cache)
{
    struct key key = key_make(cache->arena, S(key_name(0)));
    struct snapshot snapshot;

    REQUIRE(snapshot_find(cache->arena, &key, SPACE_KEYS, &snapshot));
    return snapshot;
}

/* ---- Migrations ---- */

TEST_EACH(a_scan_is_whole_at_every_frontier, 2)
{
    struct larder *cache =
        given("noeviction", _i ? "settle_many plan_shrinking" : "settle_many plan_growth");
    unsigned frontiers = 0;

    for (uint64_t shape = 0; migration_read(cache->arena).new_pages;) {
        trial_begin();
        story_run(cache, SURVIVOR, "drain_bucket");
        if (index_shape(cache->arena) != shape) {
            shape = index_shape(cache->arena);
            story_run(cache, SURVIVOR, "scan");
            frontiers++;
        }
    }
    ck_assert_uint_gt(frontiers, 5);
    residents_verify(cache, true);
}

TEST_EACH(a_key_keeps_its_heat_through_a_move, 2)
{
    struct larder *cache = given("clock", "set get plan_growth approach");
    unsigned warmth = slot_warmth(key_under_test(cache).word);

    REQUIRE(warmth);
    story_run(cache, SURVIVOR, _i ? "drain_bucket@move_commit migrate" : "migrate");
    ck_assert_uint_eq(slot_warmth(key_under_test(cache).word), warmth);
}

TEST_EACH(recovery_leaves_no_trace_of_a_killed_migration, 5)
{
    static const char *const deaths[] = {
        "approach drain_bucket@move_mark", "approach drain_bucket@move_commit",
        "approach drain_bucket@move_clear", "approach drain_page@page_release",
        "migrate@page_install"};
    struct larder *cache = given("noeviction", "set plan_growth");

    story_run(cache, SURVIVOR, deaths[_i]);
    story_run(cache, SURVIVOR, "attach");
    indexing_assert_tidy(cache);
    story_run(cache, SURVIVOR, "check observe");
    history_check(&trial->history);
}

TEST(a_wrong_count_of_slots_does_not_grow_the_index)
{
    struct larder *cache = given("noeviction", "");
    uint64_t shape = index_shape(cache->arena);

    story_run(cache, SURVIVOR, "miscount churn");
    ck_assert_uint_eq(index_shape(cache->arena), shape);
}

TEST(readers_that_died_in_the_guest_lanes_do_not_stop_the_heat)
{
    struct larder *cache = given("clock", "set get@index_warm get@index_warm get");

    ck_assert_uint_ne(slot_warmth(key_under_test(cache).word), 0);
}

/* ---- Slices ---- */

TEST_EACH(a_victim_does_not_stay_in_an_idle_or_dead_lane, 2)
{
    struct larder *cache = given("noeviction", _i ? "set slice@clean_gain" : "set slice_elsewhere");
    uint32_t victim = (uint32_t)lane_at(cache->arena, 1)->victim;

    REQUIRE(segment_owned(cache->arena, lane_at(cache->arena, 1), victim, PHASE_CLEANING));
    story_run(cache, SURVIVOR, "lap check observe");
    REQUIRE(!segment_owned(cache->arena, lane_at(cache->arena, 1), victim, PHASE_CLEANING));
    fillers_verify(cache, true);
}

TEST_EACH(a_lanes_next_holder_evicts_by_its_verdict_unless_the_policy_has_changed, 2)
{
    struct larder *cache = given("allkeys-lru", "settle_few set slice_to_evict");
    uint64_t evictions = stats_of(cache).evictions;

    if (_i)
        OK(larder_set_policy(cache, "allkeys-lfu"));
    victim_run(cache, VICTIM, "clean_key", (struct fault){0}, (struct rival){0});
    REQUIRE(!lane_at(cache->arena, 1)->victim);
    ck_assert_int_eq(stats_of(cache).evictions == evictions, _i);
}

TEST(free_segments_whose_hints_are_lost_are_found_again)
{
    struct larder *cache = given("noeviction", "");
    uint64_t capacity = items_fill(cache, 1000, 900, 0);

    larder_close(cache);
    cache = given("noeviction", "");
    *pool_hints(cache->arena, GROUP_BLOCKS) = 0;
    ck_assert_uint_ge(items_fill(cache, 1000, 900, 0), capacity * 98 / 100);
}

TEST(the_sweep_finds_orphans_in_slices_and_nothing_else)
{
    struct larder *cache = given("noeviction", "");
    uint64_t payload = stats_of(cache).payload_bytes;
    unsigned slices = 0;

    story_run(cache, SURVIVOR, "set_huge del@index_change:2 attach");
    for (; sweep_control(cache->arena)->next || !slices; slices++) {
        trial_begin();
        story_run(cache, SURVIVOR, "sweep");
    }
    ck_assert_uint_gt(slices, 5);
    ck_assert_uint_eq(stats_of(cache).payload_bytes, payload);
    fillers_verify(cache, true);
}

/* ---- Shrinks ---- */

/* The late segments are pages, an idle lane's tail, and another's victim. */
TEST(a_shrink_packs_the_pool_without_waiting_for_idle_lanes)
{
    struct larder *cache =
        given("noeviction", "grow hide_early reindex churn set slice_elsewhere churn show_early");
    struct arena *arena = cache->arena;

    REQUIRE(lane_at(arena, 0)->open[0] > arena->layout.table_block ||
            lane_at(arena, 0)->open[1] > arena->layout.table_block);
    REQUIRE(lane_at(arena, 1)->victim > arena->layout.table_block);
    world.slept = 0;
    story_run(cache, SURVIVOR, "shrink check");
    ck_assert_uint_le(log_end(arena), arena->layout.table_block);
    ck_assert_uint_lt(world.slept, LARDER_BUSY_MS * MILLISECOND / 2);
    fillers_verify(cache, true);
}

TEST(a_plan_for_the_pool_as_it_was_before_a_shrink_fails)
{
    struct larder *cache = given("noeviction", "grow");
    uint32_t pages = log_segments(cache->arena) / 2;
    struct migration before = migration_read(cache->arena);

    OK(larder_resize(cache, 7 * MIB / 4));
    REQUIRE(index_shape(cache->arena) == before.shape);
    migration_plan(cache->arena, &before, pages);
    ck_assert_uint_eq(migration_read(cache->arena).new_pages, 0);
}

/* A shrink frees the segment's entry, and a stopped reader may still know a version that it had. */
TEST(a_segment_that_comes_back_has_a_new_version)
{
    struct larder *cache = given("noeviction", "grow lap");
    uint32_t segment = cache->arena->layout.extension;
    uint64_t version = *segment_version(cache->arena, segment);

    story_run(cache, SURVIVOR, "shrink grow");
    ck_assert_uint_gt(*segment_version(cache->arena, segment), version);
}

/* ---- Cells ---- */

static void count_up(struct larder *cache)
{
    int64_t sum;

    OK(larder_incr(cache, S(key_name(0)), 1, 0, &sum));
    ck_assert_int_eq(sum, 1);
}

/* The increment found the counter live. The lease has taken its value, so it must start anew. */
TEST(no_increment_goes_to_a_cell_whose_stale_value_a_lease_carries)
{
    struct larder *cache = given("noeviction", "incr_brief incr");
    pid_t stopped = victim_call(cache, count_up, (struct fault){"cell_add", 1, SIGSTOP});

    story_run(cache, SURVIVOR, "tick lease");
    victim_resume(stopped);
}
