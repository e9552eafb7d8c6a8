/* What goes to the disk, what comes back, and what leaves it. */
#include "disk/tiered.h"

#define BURST 3000 /* Six times what the memory holds. */

TEST_EACH(a_burst_is_kept_under_each_policy_that_evicts, 9)
{
    struct larder *cache = tiered_new(2 * MIB, 32 * MIB, larder_policy_name((size_t)_i));

    items_set(cache, 0, BURST, PAGE, HOUR_MS);

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.evictions == 0 && stats.items == BURST && stats.writes == BURST);
    ck_assert(stats.disk_items == stats.disk_spills && stats.disk_items > BURST * 3 / 4);
    ck_assert(stats.disk_size_bytes == 32 * MIB && stats.disk_sent_bytes > stats.disk_items * PAGE);
    ck_assert_uint_eq(stats.disk_used_bytes, stats.disk_sent_bytes + 4096);
    ck_assert_uint_eq(items_get(cache, 0, BURST), BURST);
    ck_assert_uint_eq(items_count(cache, 0, BURST), BURST);
    assert_sound(cache);
}

/* Its samples are small, and a few survivors are far colder than the values that are in turn. */
TEST(the_smallest_cache_keeps_every_value_under_lru)
{
    struct larder *cache = tiered_new(MIB, 32 * MIB, "allkeys-lru");

    items_set(cache, 0, 2000, PAGE, 0);
    ck_assert_uint_eq(items_get(cache, 0, 2000), 2000);
    ck_assert_uint_eq(stats_of(cache).evictions, 0);
}

/* Probation, at a quarter of the memory, is too short for the loop, and main is full. */
TEST(a_loop_that_fits_in_memory_comes_to_stay_there)
{
    struct larder *cache = tiered_new(8 * MIB, 64 * MIB, "adaptive");

    items_set(cache, 0, 6000, PAGE, 0);
    for (unsigned lap = 0; lap < 4; lap++)
        ck_assert_uint_eq(items_get(cache, 0, 900), 900);

    uint64_t before = stats_of(cache).disk_hits;
    ck_assert_uint_eq(items_get(cache, 0, 900), 900);
    ck_assert_uint_lt(stats_of(cache).disk_hits - before, 90);
}

/* Its segment has little to give, while later ones that have been spilled are rich. */
TEST(a_value_that_was_warm_in_its_turn_goes_in_a_later_one)
{
    struct larder *cache = tiered_new(MIB, 32 * MIB, "clock");

    OK(item_set(cache, 0, PAGE, 0));
    REQUIRE(item_get(cache, 0));
    items_set(cache, 1, 1000, PAGE, 0);
    ck_assert(is_on_disk(cache, KEY(0)));
}

static void write_own_share(struct larder *cache, unsigned number)
{
    items_set(cache, number * BURST, (number + 1) * BURST, PAGE, 0);
}

TEST(a_burst_of_several_writers_is_kept)
{
    struct larder *cache = tiered_new(16 * MIB, 128 * MIB, NULL);

    workers_run(4, write_own_share, cache);
    /* A write that the machine holds up for long makes the others evict. */
    ck_assert_uint_ge(items_count(cache, 0, 4 * BURST) + stats_of(cache).disk_overruns, 4 * BURST);
    ck_assert_uint_gt(items_peek(cache, 0, 4 * BURST), 2 * BURST);
    assert_sound(cache);
}

TEST_EACH(values_of_any_length_from_a_kibibyte_come_back_whole, 2)
{
    static const size_t lengths[] = {1024, 1281, 4095, 4096, 4097, 70000, 262144, 262145, MIB};
    struct larder *cache = tiered_open((struct larder_options){
        .size = 4 * MIB, .disk_size = 64 * MIB, .policy = "clock", .compress_above = _i * 100});
    uint64_t count = 12 * COUNT(lengths);

    for (uint64_t n = 0; n < count; n++)
        OK(item_set(cache, n, lengths[n % COUNT(lengths)], 0));
    for (uint64_t n = 0; n < COUNT(lengths); n++)
        ck_assert(is_on_disk(cache, KEY(n)));
    ck_assert_uint_eq(items_get(cache, 0, count), count);
    ck_assert_uint_eq(stats_of(cache).evictions, 0);
}

TEST(a_compressed_value_comes_back_as_it_was)
{
    struct larder *cache = tiered_open((struct larder_options){
        .size = MIB, .disk_size = 8 * MIB, .policy = "clock", .compress_above = 100});
    unsigned char value[6000], read[sizeof value];
    struct larder_item before, after;

    for (size_t at = 0; at < sizeof value; at += 600)
        pattern_fill(value + at, 600, 1);
    OK(larder_set(cache, S("page"), value, sizeof value, 0));
    OK(larder_peek(cache, S("page"), NULL, 0, &before));
    push_out(cache, S("page"));
    OK(larder_read(cache, S("page"), read, sizeof read, &after));
    ck_assert(after.length == sizeof value && memcmp(read, value, sizeof value) == 0);
    OK(larder_peek(cache, S("page"), NULL, 0, &after));
    ck_assert(before.footprint < 1000 && after.footprint < 1000 && !after.disk_bytes);
}

TEST(short_strings_and_collections_never_go_to_the_disk)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");
    char bytes[3000] = "";

    for (uint64_t n = 0; n < 2000; n += 2) {
        OK(item_set(cache, n, 1023, 0));
        OK(larder_rpush(cache, KEY(n + 1), &(struct larder_member){bytes, .length = sizeof bytes},
                        1, NULL));
    }

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.evictions > 1000 && !stats.disk_spills && !stats.disk_sent_bytes);
    ck_assert(!stats.disk_overruns && stats.payload_bytes > MIB / 2);
}

TEST(a_value_over_a_quarter_of_the_disk_is_evicted)
{
    struct larder *cache = tiered_new(2 * MIB, MIB, "clock");

    items_set(cache, 0, 20, MIB / 4 + 1, 0);
    ck_assert(stats_of(cache).evictions > 10 && !stats_of(cache).disk_sent_bytes);
}

TEST(a_read_brings_a_value_back_and_a_look_does_not)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");
    struct larder *viewer = cache_open("test", &(struct larder_options){.read_only = true});

    OK(item_set(cache, 1, PAGE, 0));
    push_out(cache, KEY(1));

    struct larder_stats before = stats_of(cache);
    ck_assert(items_peek(cache, 1, 2) == 1 && item_get(viewer, 1) && is_on_disk(cache, KEY(1)));

    struct larder_stats after = stats_of(cache);
    ck_assert(memcmp(&before, &after, sizeof after) == 0);
    ck_assert(item_get(cache, 1) && !is_on_disk(cache, KEY(1)) && item_get(cache, 1));
    after = stats_of(cache);
    ck_assert(after.hits == 2 && after.disk_hits == 1 && after.disk_read_bytes == PAGE);
    ck_assert(after.disk_read_us > 0 && after.writes == before.writes && !after.disk_items);
}

TEST(hot_values_stay_in_memory_while_a_stream_passes)
{
    struct larder *cache = tiered_new(4 * MIB, 64 * MIB, NULL);

    items_set(cache, 0, 100, PAGE, HOUR_MS);
    for (uint64_t n = 100; n < 5000; n++) {
        OK(item_set(cache, n, PAGE, HOUR_MS));
        REQUIRE(item_get(cache, n % 100));
    }
    ck_assert_uint_eq(stats_of(cache).disk_hits, 0);
    ck_assert_uint_gt(stats_of(cache).disk_items, 3500);
}

/* One run in twenty uses up the spare segments, and a segment or two are evicted. */
TEST(a_long_run_of_hot_short_items_costs_hardly_any_value)
{
    struct larder *cache = tiered_new(8 * MIB, 128 * MIB, NULL);
    const uint64_t hot = 12000, first = 1000000, end = first + 6000;

    items_set(cache, 0, hot, 100, HOUR_MS);
    for (uint64_t n = first; n < end; n++) {
        OK(item_set(cache, n, PAGE, HOUR_MS));
        items_get(cache, n * 30 % hot, n * 30 % hot + 30);
    }
    ck_assert_uint_ge(items_count(cache, first, end), (end - first) * 99 / 100);
    ck_assert_uint_eq(items_count(cache, 0, hot), hot);
}

TEST(short_writes_push_long_values_to_the_disk)
{
    struct larder *cache = tiered_new(2 * MIB, 8 * MIB, "clock");

    items_set(cache, 0, 300, PAGE, 0);
    items_set(cache, 1000, 60000, 40, 0);
    ck_assert_uint_eq(stats_of(cache).disk_items, 300);
    ck_assert_uint_eq(items_peek(cache, 0, 300), 300);
}

TEST(nothing_spills_while_the_items_fit)
{
    struct larder *cache = tiered_new(4 * MIB, 8 * MIB, NULL);

    items_set(cache, 0, 300, PAGE, HOUR_MS);
    for (int round = 0; round < 20; round++)
        items_set(cache, 300, 600, PAGE, HOUR_MS);
    ck_assert_uint_eq(stats_of(cache).disk_sent_bytes, 0);
}

TEST(rereading_writes_no_value_twice)
{
    struct larder *cache = tiered_new(MIB, 32 * MIB, NULL);

    items_set(cache, 0, 1000, PAGE, HOUR_MS);
    for (int round = 0; round < 4; round++)
        ck_assert_uint_eq(items_get(cache, 0, 1000), 1000);
    ck_assert_uint_gt(stats_of(cache).disk_hits, 3000);
    ck_assert_uint_le(stats_of(cache).disk_sent_bytes, 1000 * 4096 * 9 / 8);
}

TEST(a_value_that_is_read_now_and_then_outlasts_many_laps)
{
    struct larder *cache = tiered_new(MIB, 4 * MIB, "clock");

    OK(item_set(cache, 0, PAGE, 0));
    for (uint64_t n = 1; n < 5000; n++) {
        OK(item_set(cache, n, PAGE, 0));
        REQUIRE(n % 600 || (is_on_disk(cache, KEY(0)) && item_get(cache, 0)));
    }
}

TEST(a_spilled_item_takes_under_96_bytes)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");
    struct larder_item item;

    OK(item_set(cache, 1, PAGE, HOUR_MS));
    push_out(cache, KEY(1));
    OK(larder_peek(cache, KEY(1), NULL, 0, &item));
    ck_assert(item.length == PAGE && item.disk_bytes == PAGE && item.footprint == 64);
}

TEST(the_ring_evicts_the_oldest_and_says_so)
{
    struct larder *cache = tiered_open((struct larder_options){
        .size = 2 * MIB, .disk_size = 2 * MIB, .policy = "clock", .events_size = 400 * KIB});
    struct larder_subscription *subscription;
    struct larder_event event;
    uint64_t heard = 0;

    OK(larder_subscribe(cache, NULL, &subscription));
    items_set(cache, 0, BURST, PAGE, 0);

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.items + stats.evictions == BURST && stats.evictions == stats.disk_evictions);
    /* A lapped stub counts until its segment, of 340, is cleaned. */
    ck_assert_uint_lt(stats.disk_items, 2 * MIB / PAGE + 2 * 340);

    uint64_t kept = items_peek(cache, 0, BURST);
    ck_assert(kept > 800 && items_peek(cache, BURST - kept * 9 / 10, BURST) == kept * 9 / 10);
    ck_assert_uint_eq(items_count(cache, 0, BURST), kept);
    ck_assert_uint_eq(items_get(cache, 0, BURST - kept * 11 / 10), 0);
    for (uint64_t n = 0; n < BURST; n++)
        larder_exists(cache, KEY(n));
    for (; larder_next_event(subscription, 0, &event) == LARDER_OK; heard++)
        REQUIRE(event.kind == LARDER_EVENT_EVICTED && event.type == LARDER_STRING &&
                larder_exists(cache, event.key, event.key_len) == LARDER_MISS);
    ck_assert(heard == BURST - kept && stats_of(cache).items == kept);
    ck_assert(!stats_of(cache).disk_errors && !stats_of(cache).expirations);
    larder_unsubscribe(subscription);
}

TEST(stubs_take_about_half_of_the_memory_and_the_oldest_go_first)
{
    struct larder *cache = tiered_new(MIB, 64 * MIB, "clock");

    stay_on_one_cpu();
    items_set(cache, 0, 20000, 1100, 0);

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.disk_items * 60 > MIB * 4 / 10 && stats.disk_items * 60 < MIB * 55 / 100);
    ck_assert(stats.evictions == stats.disk_evictions && stats.items - stats.disk_items > 250);
    ck_assert_uint_eq(items_count(cache, 14000, 20000), 6000);
    assert_sound(cache);
}

#define ROWS 13000 /* They take over half of 4 MiB. */
#define FIRST_PAGE 1000000

/* Writes pages that nobody reads, among reads of rows. Returns how many of those missed. */
static uint64_t stream_past_rows(struct larder *cache, uint64_t first, uint64_t end)
{
    uint64_t misses = 0;

    for (uint64_t n = first; n < end; n++) {
        OK(item_set(cache, FIRST_PAGE + n, 1100, HOUR_MS));
        for (uint64_t read = 20 * n; read < 20 * (n + 1); read++) {
            uint64_t row = (read * UINT64_C(0x9e3779b97f4a7c15) >> 32) % ROWS;

            if (!item_get(cache, row)) {
                OK(item_set(cache, row, 130, HOUR_MS));
                misses++;
            }
        }
    }
    return misses;
}

TEST_EACH(stubs_that_nobody_reads_give_way_to_items_that_are_read_and_win_their_share_back, 2)
{
    const char *policy = _i ? "allkeys-lru" : NULL;
    struct larder *cache = tiered_new(4 * MIB, 256 * MIB, policy);
    struct larder *plain =
        cache_open("plain", &(struct larder_options){.size = 4 * MIB, .policy = policy});

    stream_past_rows(cache, 0, 30000);
    stream_past_rows(plain, 0, 30000);
    /* Within a tenth of the reads. With a fixed share, a third more of them miss. */
    ck_assert_uint_lt(stream_past_rows(cache, 30000, 35000),
                      stream_past_rows(plain, 30000, 35000) + 20 * 5000 / 10);

    uint64_t ceded = stats_of(cache).disk_items;
    for (uint64_t n = 35000; n < 55000; n++) {
        OK(item_set(cache, FIRST_PAGE + n, 1100, HOUR_MS));
        item_get(cache, FIRST_PAGE + n - 4000);
    }
    ck_assert_uint_gt(stats_of(cache).disk_items, ceded * 3 / 2);
}

TEST(only_what_the_policy_may_evict_spills)
{
    struct larder *cache = tiered_new(MIB, 16 * MIB, "volatile-lru");

    items_set(cache, 0, 100, PAGE, 0);
    items_set(cache, 100, 1000, PAGE, HOUR_MS);
    for (uint64_t n = 0; n < 100; n++)
        REQUIRE(!is_on_disk(cache, KEY(n)));
    ck_assert(is_on_disk(cache, KEY(100)));
    ck_assert_uint_eq(items_count(cache, 0, 1000), 1000);
    OK(larder_touch(cache, KEY(100), 0));
    ck_assert(!is_on_disk(cache, KEY(100)));

    /* Protected items get the stubs' space too. */
    uint64_t end = 1000;
    while (item_set(cache, end, PAGE, 0) == LARDER_OK)
        end++;
    ck_assert(stats_of(cache).disk_items == 0 && items_peek(cache, 0, 101) == 101);
    ck_assert_uint_gt(stats_of(cache).payload_bytes, MIB * 7 / 10);
}

TEST(noeviction_spills_nothing)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "noeviction");

    ck_assert_uint_gt(items_fill(cache, 0, PAGE, HOUR_MS), 180);
    ck_assert(stats_of(cache).refused_full == 1 && !stats_of(cache).disk_sent_bytes);
}

TEST(a_put_that_may_not_evict_does_not_lap_the_ring)
{
    struct larder *cache = tiered_new(MIB, MIB, "clock");
    struct larder_put_options options = {.eviction = &(struct larder_eviction){.forbidden = true}};
    static const char value[20000];
    uint64_t count = 0;

    while (larder_put(cache, KEY(count), value, sizeof value, &options) == LARDER_OK)
        REQUIRE(++count < 60);
    ck_assert_uint_eq(items_count(cache, 0, count), count);
}

TEST(shrinking_the_memory_spills)
{
    struct larder *cache = tiered_new(16 * MIB, 32 * MIB, NULL);

    items_set(cache, 0, BURST, PAGE, HOUR_MS);
    OK(larder_resize(cache, 2 * MIB));
    ck_assert_uint_eq(items_peek(cache, 0, BURST), BURST);
    assert_sound(cache);
}
