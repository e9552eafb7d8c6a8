/* Faults that hurt only in numbers, or in one rare order. Random kills seldom find these. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/handle.h"
#include "events/ring.h"
#include "faults/victim.h"
#include "rig/fillers.h"
#include "rig/stage.h"
#include "store/chunks.h"
#include "store/reader_pins.h"
#include "support/daemon.h"
#include "support/workers.h"

#define LANES 8 /* In the cache that stage_begin() makes. */

static const char *const both_kinds[] = {"noeviction", "adaptive"};

static struct larder *given(const char *policy, const char *story)
{
    struct larder *cache = stage_begin(1, policy);

    trial_begin();
    fillers_start(cache, 20 * KIB);
    story_run(cache, SURVIVOR, story);
    REQUIRE(log_lanes(cache->arena) == LANES);
    return cache;
}

static pid_t stop_at(struct larder *cache, void (*work)(struct larder *), const char *point,
                     unsigned occurrence)
{
    return victim_call(cache, work, (struct fault){point, occurrence, SIGSTOP});
}

static uint64_t items_that_fit(struct larder *cache)
{
    OK(larder_set_policy(cache, "noeviction"));
    OK(larder_del_prefix(cache, "", 0, NULL));
    return items_fill(cache, 0, 900, 0);
}

static void assert_space_is_all_back(struct larder *cache)
{
    uint64_t left = items_that_fit(cache);

    assert_sound(cache);
    larder_close(cache);
    cache = given("noeviction", "");
    ck_assert_uint_ge(left, items_that_fit(cache) * 98 / 100);
    larder_close(cache);
}

static void turn_over(struct larder *cache)
{
    fillers_churn(cache, 3 * MIB);
}

/* No cell holds a counter from this value on, so each increment writes a record, of one size. */
#define AS_TEXT (INT64_MAX / 2 + 1)

static int64_t count_by(struct larder *cache, int64_t delta)
{
    int64_t sum;

    OK(larder_incr(cache, S("count"), delta, 0, &sum));
    return sum;
}

static void count_up(struct larder *cache)
{
    count_by(cache, 1);
}

static void set_a_quarter(struct larder *cache)
{
    OK(item_set(cache, 1000000 + (uint64_t)getpid(), MIB / 4, 0));
}

TEST_EACH(with_a_writer_stopped_in_every_lane_reads_go_on_and_writes_give_up_in_time, 2)
{
    struct larder *cache = given("adaptive", "");
    int64_t first = count_by(cache, _i ? AS_TEXT : 0);
    pid_t stopped[LANES];

    OK(larder_set(cache, S("brief"), S("x"), 1));
    for (unsigned i = 0; i < LANES; i++) {
        count_up(cache);
        stopped[i] = stop_at(cache, count_up, _i ? "index_change" : "cell_add", 1);
    }
    *world.now += 2 * MILLISECOND;
    fillers_verify(cache, true);
    ck_assert_int_eq(strtoll(text_of(cache, "count"), NULL, 10), first + 8);
    ck_assert_str_eq(text_of(cache, "brief"), "(miss)");
    ck_assert_uint_eq(world.slept, 0);

    EXPECT(LARDER_BUSY, larder_set(cache, S("count"), S("0"), 0));
    SAYS("stopped writers");
    ck_assert_uint_ge(world.slept, LARDER_BUSY_MS * MILLISECOND);
    ck_assert_uint_le(world.slept, LARDER_BUSY_MS * MILLISECOND * 101 / 100);
    ck_assert_uint_eq(stats_of(cache).refused_busy, 1);

    worker_kill(stopped[0]);
    count_up(cache);
    for (unsigned i = 1; i < LANES; i++)
        victim_resume(stopped[i]);
    ck_assert_int_eq(count_by(cache, 0), first + 16);
    assert_sound(cache);
}

TEST(a_writer_that_has_just_closed_its_descriptors_recovers_the_lanes_of_the_dead)
{
    struct larder *cache = given("adaptive", "");
    pid_t stopped[LANES];

    count_by(cache, AS_TEXT);
    for (unsigned i = 0; i < LANES; i++)
        stopped[i] = stop_at(cache, count_up, "index_change", 1);
    for (unsigned i = 0; i < LANES; i++)
        worker_kill(stopped[i]);
    close_cache_descriptors();
    ck_assert_int_eq(count_by(cache, 1), AS_TEXT + 1);
}

/* Each cleaner is stopped as it copies a survivor, so it holds a victim and a reserve segment. */
static void stop_cleaners(struct larder *cache, pid_t *stopped, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        stopped[i] = stop_at(cache, turn_over, "log_open", 1);
}

TEST_EACH(cleaners_stopped_in_all_lanes_but_one_refuse_no_write, COUNT(both_kinds))
{
    struct larder *cache = given(both_kinds[_i], "pack");
    pid_t stopped[LANES - 1];

    stop_cleaners(cache, stopped, COUNT(stopped));
    turn_over(cache);
    for (unsigned i = 0; i < COUNT(stopped); i++)
        victim_resume(stopped[i]);
    fillers_verify(cache, _i == 0);
    assert_space_is_all_back(cache);
}

TEST_EACH(deaths_in_mid_cleaning_do_not_drain_the_reserve, COUNT(both_kinds))
{
    struct larder *cache = given(both_kinds[_i], "pack");
    pid_t stopped[LANES - 2];

    for (unsigned wave = 0; wave < 20; wave++) {
        stop_cleaners(cache, stopped, COUNT(stopped));
        for (unsigned i = 0; i < COUNT(stopped); i++)
            worker_kill(stopped[i]);
        fillers_churn(cache, 100 * KIB);
    }
    ck_assert_uint_eq(stats_of(cache).recoveries, 20 * COUNT(stopped));
    fillers_verify(cache, _i == 0);
    assert_space_is_all_back(cache);
}

static void forbid_long_waits(void)
{
    REQUIRE(world.slept < 3 * LARDER_BUSY_MS * MILLISECOND);
}

static uint64_t *log_progress;

static void forbid_long_waits_while_others_write(void)
{
    ++*log_progress;
    forbid_long_waits();
}

/* Every victim has survivors, and they have nowhere to go. Others' progress must not hide that. */
TEST_EACH(a_write_gives_up_in_time_even_if_the_reserve_is_gone, 2)
{
    struct larder *cache = stage_begin(1, "noeviction");
    uint64_t count = items_fill(cache, 0, 900, 0);

    for (uint64_t item = 0; item < count; item += 2)
        OK(larder_del(cache, KEY(item)));
    log_seal(cache->arena, lane_at(cache->arena, 0), 0, false);
    while (pool_withdraw(cache->arena, 0, 0, UINT32_MAX) != NO_SEGMENT)
        continue;
    world.slept = 0;
    log_progress = &log_control(cache->arena)->sequence;
    world.yield = _i ? forbid_long_waits_while_others_write : forbid_long_waits;
    EXPECT(LARDER_BUSY, item_set(cache, 0, 900, 0));
}

TEST(a_killed_big_write_costs_no_space)
{
    struct larder *cache = given("noeviction", "");

    for (unsigned deaths = 0; deaths < 10; deaths++)
        victim_call(cache, set_a_quarter, (struct fault){"index_claim", 240, SIGKILL});
    assert_space_is_all_back(cache);
}

TEST(stopped_big_writers_hold_up_only_other_big_writes)
{
    struct larder *cache = given("adaptive", "flood");
    pid_t stopped[2];

    for (unsigned i = 0; i < COUNT(stopped); i++)
        stopped[i] = stop_at(cache, set_a_quarter, "index_claim", 240);

    uint64_t evictions = stats_of(cache).evictions;
    world.slept = 0;
    EXPECT(LARDER_BUSY, item_set(cache, 999999, MIB / 4, 0));
    ck_assert_uint_le(world.slept, LARDER_BUSY_MS * MILLISECOND * 101 / 100);
    ck_assert_uint_eq(stats_of(cache).evictions, evictions);

    turn_over(cache);
    for (unsigned i = 0; i < COUNT(stopped); i++) {
        victim_resume(stopped[i]);
        REQUIRE(item_get(cache, 1000000 + (uint64_t)stopped[i]));
    }
    OK(item_set(cache, 999999, MIB / 4, 0));
    assert_space_is_all_back(cache);
}

static struct snapshot snapshot_of(struct larder *cache, const char *text)
{
    struct key key = key_make(cache->arena, S(text));
    struct snapshot snapshot;

    REQUIRE(snapshot_find(cache->arena, &key, SPACE_KEYS, &snapshot));
    return snapshot;
}

/* Without this, the rig would seldom meet a twin, an overflow or a tie in a scan. */
TEST(the_keys_under_test_collide)
{
    struct arena *arena = given("noeviction", "")->arena;

    ck_assert_uint_eq(key_make(arena, S(key_name(0))).hash, key_make(arena, S(key_name(1))).hash);
}

TEST(a_segment_that_a_stopped_writer_has_pinned_is_passed_over)
{
    struct larder *cache = given("clock", "");

    count_up(cache);
    uint32_t pinned = segment_of(cache->arena, slot_location(snapshot_of(cache, "count").word));
    uint64_t version = *segment_version(cache->arena, pinned);
    pid_t stopped = stop_at(cache, count_up, "index_change", 1);

    story_run(cache, SURVIVOR, "flood lap");
    ck_assert_uint_eq(world.slept, 0);
    ck_assert_uint_eq(*segment_version(cache->arena, pinned), version);
    victim_resume(stopped);
    turn_over(cache);
    ck_assert_uint_ne(*segment_version(cache->arena, pinned), version);
}

/* It is stopped before each of its first pins: those of the index's page, and of the record. */
TEST_EACH(a_pin_that_comes_after_its_segment_was_reused_is_not_trusted, 2)
{
    struct larder *cache = given("clock", "");

    count_by(cache, AS_TEXT);
    pid_t stopped = stop_at(cache, count_up, "lane_pin", (unsigned)_i + 1);
    story_run(cache, SURVIVOR, "flood lap");
    victim_resume(stopped);
    ck_assert_str_eq(text_of(cache, "count"), "1");
}

/* A set does not freeze the cell that it replaces, whose segment may be reused before the pin. */
TEST(an_increment_whose_pin_comes_late_does_not_add_to_the_old_cell)
{
    struct larder *cache = given("noeviction", "");

    count_up(cache);
    count_up(cache);

    pid_t stopped = stop_at(cache, count_up, "lane_pin", 1);
    OK(larder_set(cache, S("count"), S("10"), 0));
    victim_resume(stopped);
    ck_assert_str_eq(text_of(cache, "count"), "11");
}

TEST(recovery_counts_what_a_dead_writer_replaced)
{
    struct larder *cache = given("noeviction", "set");
    uint64_t items = stats_of(cache).items;

    log_seal(cache->arena, lane_at(cache->arena, 0), 0, false);
    story_run(cache, SURVIVOR, "set@log_credit attach");
    ck_assert_uint_eq(stats_of(cache).items, items);
}

TEST(what_was_kept_for_a_dead_reader_is_dead_once_its_pin_lapses)
{
    struct larder *cache = given("noeviction", "set_huge take_reader_pin set lap");
    uint64_t payload = stats_of(cache).payload_bytes;

    story_run(cache, SURVIVOR, "pause");
    reader_pins_collect(cache->arena);
    ck_assert_uint_lt(stats_of(cache).payload_bytes, payload - 30 * KIB);
}

TEST(a_victim_that_is_pinned_after_it_was_chosen_is_not_reused)
{
    struct larder *cache = given("noeviction", "pack");
    struct arena *arena = cache->arena;
    pid_t cleaner = stop_at(cache, turn_over, "segment_take", 1);
    uint32_t victim = (uint32_t)lane_at(arena, 1)->victim;
    uint64_t version = *segment_version(arena, victim);
    lane_pin(lane_try(arena), PIN_KEY, victim);
    victim_resume(cleaner);
    ck_assert_uint_eq(*segment_version(arena, victim), version);
}

static void peek_twice(struct larder *cache)
{
    char value[200];

    for (int round = 0; round < 2; round++)
        if (larder_peek(cache, KEY(999999), value, sizeof value, NULL) != LARDER_MISS)
            REQUIRE(pattern_matches(value, sizeof value, 999999));
}

/* A peek takes the general path, which a get seldom does. It is stopped at each of its loads. */
TEST_EACH(a_copy_whose_segment_is_reused_halfway_is_not_served, 20)
{
    struct larder *cache = given("adaptive", "");

    world.cpu = 1;
    OK(item_set(cache, 999999, 200, 0));

    pid_t reader = stop_at(cache, peek_twice, READING, (unsigned)_i + 1);
    items_set(cache, 1000, 4000, 900, 0);
    victim_resume(reader);
}

static void read_count(struct larder *cache)
{
    char early[32];

    snprintf(early, sizeof early, "%s", text_of(cache, "count"));
    REQUIRE(strcmp(early, text_of(cache, "count")) <= 0);
}

/*
 * A reader is stopped at each of its first loads. Its record's location then gets a new record of
 * the same key, whose writer dies before publishing it.
 */
TEST_EACH(a_stopped_reader_never_sees_an_unpublished_record, 10)
{
    struct larder *cache = stage_begin(1, "noeviction");

    world.cpu = 1; /* The victims' lane. */
    OK(larder_set_sampling(cache, false));
    count_by(cache, AS_TEXT);
    for (unsigned count = 0; count < 50000; count++)
        count_up(cache);

    struct snapshot seen = snapshot_of(cache, "count");
    uint64_t before = slot_location(seen.word) - seen.record.size;
    pid_t reader = stop_at(cache, read_count, READING, (unsigned)_i + 1);
    for (unsigned count = 0; slot_location(snapshot_of(cache, "count").word) != before; count++) {
        REQUIRE(count < 200000);
        count_up(cache);
    }
    victim_call(cache, count_up, (struct fault){"index_change", 1, SIGKILL});
    victim_resume(reader);
}

/*
 * Records of one size come back to the same locations. If the stopped writer's slot ever held its
 * old word again, that writer's compare-and-swap would win, and undo every increment since.
 */
TEST(a_location_that_a_stopped_writer_has_seen_does_not_recur)
{
    struct larder *cache = stage_begin(1, "noeviction");
    int64_t count = count_by(cache, AS_TEXT);

    for (; count < AS_TEXT + 50000; count++)
        count_up(cache);

    uint64_t seen = snapshot_of(cache, "count").word;
    pid_t stopped = stop_at(cache, count_up, "index_change", 1);
    do
        count_up(cache);
    while (++count < AS_TEXT + 200000 && !slot_same(snapshot_of(cache, "count").word, seen));
    victim_resume(stopped);
    ck_assert_int_eq(count_by(cache, 0), count + 1);
}

TEST_EACH(a_stopped_touch_cannot_revive_what_a_reader_has_seen_expire, 4)
{
    static const char *const readers[] = {"tick get", "tick get_as_guest", "tick get_without_lane",
                                          "tick get_stale"};
    struct larder *cache = given("noeviction", "set_brief");
    pid_t stopped = victim_run(cache, VICTIM, "touch", (struct fault){"index_change", 1, SIGSTOP},
                               (struct rival){0});

    story_run(cache, SURVIVOR, readers[_i]);
    victim_resume(stopped);
    EXPECT(LARDER_MISS, larder_exists(cache, S(key_name(0))));
}

TEST(a_chunk_missing_under_a_live_head_is_an_error_and_no_hang)
{
    struct larder *cache = given("noeviction", "set_big");
    struct snapshot head = snapshot_of(cache, key_name(0)), chunk;
    char value[4 * KIB];

    REQUIRE(chunk_find(cache->arena, record_descriptor(&head.record).id + 2 * ID_STEP, &chunk));
    *chunk.place.slot = 0;
    EXPECT(LARDER_CORRUPT, larder_get(cache, S(key_name(0)), value, sizeof value, NULL));
    EXPECT(LARDER_CORRUPT, larder_append(cache, S(key_name(0)), S("more"), NULL));
    EXPECT(LARDER_CORRUPT, larder_check(cache, NULL, NULL));
    OK(larder_del(cache, S(key_name(0))));
    assert_sound(cache);
}

/* Far faster than the reader, a writer replaces the value and reuses all of its space. */
TEST(a_slow_reader_of_a_big_value_is_not_starved)
{
    struct larder *cache = given("noeviction", "set_huge");

    victim_run(cache, VICTIM, "get", (struct fault){0},
               (struct rival){"set_huge lap", READING, 200, 12});
    ck_assert_uint_lt(census_times(&trial->census, READING), 200 * 12);
    history_check(&trial->history);
}

static void grow_to_the_top(struct larder *cache)
{
    OK(larder_resize(cache, 16 * MIB));
}

/* The resizer has raised the size, and is stopped before it has added a segment. */
TEST(the_value_limit_of_a_growing_cache_rises_with_its_segments)
{
    struct larder *cache = given("adaptive", "");
    pid_t resizer = stop_at(cache, grow_to_the_top, "pool_version", 1);

    ck_assert_uint_eq(info_of(cache).size, 16 * MIB);
    ck_assert_uint_lt(info_of(cache).value_max, MIB);
    EXPECT(LARDER_TOO_BIG, item_set(cache, 999999, 4 * MIB, 0));
    ck_assert_uint_eq(world.slept, 0);
    fillers_verify(cache, true);

    victim_resume(resizer);
    ck_assert_uint_eq(info_of(cache).value_max, 4 * MIB);
    OK(item_set(cache, 999999, 4 * MIB, 0));
}

#define BATCH 12

static void set_a_batch(struct larder *cache)
{
    struct item_key keys[BATCH];
    struct larder_entry entries[BATCH];

    for (unsigned n = 0; n < BATCH; n++) {
        keys[n] = item_key(n);
        entries[n] =
            (struct larder_entry){keys[n].text, ITEM_KEY_LEN, keys[n].text, .value_size = 1};
    }
    OK(larder_set_many(cache, entries, BATCH));
}

/*
 * The batch has hashed its next few keys for the old cache, and the new cache hashes differently.
 */
TEST(a_batch_of_sets_goes_on_in_the_cache_that_replaces_its_own)
{
    struct larder *cache = stage_begin(1, "noeviction");

    trial_begin();
    pid_t writer = stop_at(cache, set_a_batch, "index_claim", 3);
    OK(larder_remove("test"));
    cache = cache_new(MIB, NULL);
    victim_resume(writer);
    ck_assert_uint_eq(items_count(cache, 2, BATCH), BATCH - 2);
}

static void meet_expired_item(struct larder *cache)
{
    REQUIRE(!item_get(cache, 0));
}

/* Item 0 has expired, and nothing has removed it yet. */
static struct larder *given_an_expired_item(void)
{
    struct larder *cache = stage_begin(1, "noeviction");

    trial_begin();
    OK(item_set(cache, 0, 8, 1));
    *world.now += SECOND;
    return cache;
}

static struct larder_subscription *subscribe(struct larder *cache)
{
    struct larder_subscription *subscription;

    OK(larder_subscribe(cache, &(struct larder_subscribe_options){.passive = true}, &subscription));
    return subscription;
}

TEST(a_writer_killed_before_it_has_numbered_an_event_has_removed_nothing)
{
    struct larder *cache = given_an_expired_item();
    struct larder_subscription *subscription = subscribe(cache);
    struct larder_event event;

    victim_call(cache, meet_expired_item, (struct fault){"ring_reserve", 1, SIGKILL});
    meet_expired_item(cache);
    OK(larder_next_event(subscription, 0, &event));
    ck_assert_int_eq(event.kind, LARDER_EVENT_EXPIRED);
    larder_unsubscribe(subscription);
}

static void expire_items(struct larder *cache, uint64_t count)
{
    items_set(cache, 1, 1 + count, 8, 1);
    *world.now += SECOND;
    ck_assert_uint_eq(items_get(cache, 1, 1 + count), 0);
}

/* The writer has its event's number, and resumes when a later event has that number's entry. */
TEST(a_writer_that_was_lapped_before_it_began_its_event_spoils_no_other)
{
    struct larder *cache = given_an_expired_item();
    pid_t writer = stop_at(cache, meet_expired_item, "index_change", 1);
    struct larder_event event;

    expire_items(cache, ring_capacity(cache->arena) - 5);

    struct larder_subscription *subscription = subscribe(cache);
    expire_items(cache, 10);
    victim_resume(writer);
    for (unsigned heard = 0; heard < 10; heard++) {
        OK(larder_next_event(subscription, 0, &event));
        ck_assert_int_eq(event.kind, LARDER_EVENT_EXPIRED);
    }
    larder_unsubscribe(subscription);
}

static void forbid_writes(const char *point, uintptr_t site)
{
    (void)site;
    if (point != READING)
        ck_abort_msg("looking reached the write %s", point);
}

/* The cache has expired items and a dead lane, which an ordinary call would clean up. */
TEST(looking_writes_nothing)
{
    struct larder *cache = given("adaptive", "flood set_big_brief incr@lane_pin tick pause");
    char key[LARDER_KEY_MAX], value[8 * KIB];
    uint64_t cursor = 0, keys = 0;
    size_t length;

    world.before = forbid_writes;
    for (; larder_scan(cache, &cursor, key, &length, NULL) == LARDER_OK; keys++)
        OK(larder_peek(cache, key, length, value, sizeof value, NULL));
    EXPECT(LARDER_MISS, larder_peek(cache, S(key_name(0)), value, sizeof value, NULL));
    assert_sound(cache);

    struct larder *reader = cache_open("test", &(struct larder_options){.read_only = true});
    fillers_verify(reader, false);
    assert_sound(reader);
    ck_assert_uint_gt(keys, 100);
}

TEST(a_set_ends_although_damage_has_hidden_its_key_from_lookups)
{
    struct larder *cache = stage_begin(1, "noeviction");
    struct place place;

    items_set(cache, 0, 5000, 1, 0);
    for (uint64_t position = 0; index_walk(cache->arena, &position, &place);)
        place.spot.page[place.spot.at].overflow = 0;
    ck_assert_uint_lt(items_count(cache, 0, 5000), 5000);
    items_set(cache, 0, 5000, 2, 0);
    ck_assert_uint_eq(items_count(cache, 0, 5000), 5000);
}
