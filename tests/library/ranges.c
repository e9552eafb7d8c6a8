/* Reading a part of a string, and building a long one by appends. */
#include <sys/param.h>

#include "support/cache.h"
#include "support/workers.h"

static unsigned char whole[600000], part[sizeof whole + 1];

/* Noise, runs of one byte, and repeats from near and far, so that LZ4 uses all that it has. */
static void fill_mixed(unsigned char *bytes, size_t length, uint64_t *seed)
{
    for (size_t at = 0, run; at < length; at += run) {
        uint64_t choice = draw(seed) % 8;
        size_t distance = 1 + draw(seed) % (choice % 2 ? 5 : 30000);

        run = 1 + draw(seed) % (choice == 7 ? 2000 : 40);
        run = MIN(run, length - at);
        for (size_t i = at; i < at + run; i++)
            bytes[i] = choice < 2 || distance > i ? (unsigned char)draw(seed) : bytes[i - distance];
    }
}

/* Reads a range of the key "k", which holds the first `length` bytes of `whole`. */
static void check_range(struct larder *cache, size_t length, uint64_t *seed)
{
    size_t start = draw(seed) % (length + 1), copied;
    size_t size = draw(seed) % (draw(seed) % 8 ? 100 : length + 1);
    size_t wanted = MIN(size, length - start);
    int64_t offset = (int64_t)start - (start < length && draw(seed) % 2 ? (int64_t)length : 0);
    struct larder_item item;

    part[wanted] = '#';
    OK(larder_read_range(cache, S("k"), offset, part, size, &copied, &item));
    REQUIRE(item.length == length && copied == wanted);
    REQUIRE(memcmp(part, whole + start, wanted) == 0 && part[wanted] == '#');
}

TEST(a_range_is_clamped_to_the_string)
{
    struct larder *cache = cache_new(MIB, NULL);
    size_t copied;

    EXPECT(LARDER_MISS, larder_read_range(cache, S("k"), 0, part, 9, &copied, NULL));
    for (int i = 0; i < 2; i++)
        OK(larder_incr(cache, S("k"), 617, 0, NULL));
    OK(larder_read_range(cache, S("k"), INT64_MIN, part, 3, &copied, NULL));
    ck_assert(copied == 3 && memcmp(part, "123", 3) == 0);
    OK(larder_read_range(cache, S("k"), 2, part, 9, &copied, NULL));
    ck_assert(copied == 2 && memcmp(part, "34", 2) == 0);
    OK(larder_read_range(cache, S("k"), INT64_MAX, part, 9, &copied, NULL));
    ck_assert_uint_eq(copied, 0);
    OK(larder_read_range(cache, S("k"), 1, NULL, 0, NULL, NULL));
    ck_assert(stats_of(cache).hits == 4 && stats_of(cache).misses == 1);

    OK(larder_hincrby(cache, S("hash"), S("field"), 1, NULL));
    EXPECT(LARDER_WRONG_TYPE, larder_read_range(cache, S("hash"), 0, part, 9, NULL, NULL));
}

TEST_EACH(any_range_of_any_string_matches, 4)
{
    struct larder *cache =
        cache_open("test", &(struct larder_options){.size = _i / 2 ? 32 * MIB : 4 * MIB,
                                                    .compress_above = _i % 2 ? 100 : 0});
    uint64_t seed = (uint64_t)_i;

    fill_mixed(whole, sizeof whole, &seed);
    for (size_t length = 0; length < sizeof whole; length += 1 + length / 2) {
        OK(larder_set(cache, S("k"), whole, length, 0));
        for (int i = 0; i < 100; i++)
            check_range(cache, length, &seed);
    }
}

static size_t append_some(struct larder *cache, size_t length, uint64_t *seed)
{
    size_t more = draw(seed) % (draw(seed) % 64 ? 400 : 20000), total;

    OK(larder_append(cache, S("k"), whole + length, more, &total));
    REQUIRE(total == length + more);
    return total;
}

static void check_whole(struct larder *cache, size_t length)
{
    size_t got;

    OK(larder_get(cache, S("k"), part, sizeof part, &got));
    REQUIRE(got == length && memcmp(part, whole, length) == 0);
}

static size_t step_in_transaction(struct larder *cache, size_t length, uint64_t *seed)
{
    struct larder *view;

    OK(larder_begin(cache, S("k"), &view));
    OK(larder_touch(view, S("k"), 3600000));
    check_range(view, length, seed);
    if (draw(seed) % 16 == 0)
        length = append_some(view, length, seed);
    OK(larder_commit(view));
    larder_close(view);
    return length;
}

/* The cache is small and other keys are rewritten, so the cleaner keeps moving the chunks. */
TEST_EACH(a_growing_string_matches_its_model, 4)
{
    struct larder *cache =
        cache_open("test", &(struct larder_options){.size = _i / 2 ? 4 * MIB : MIB,
                                                    .policy = "noeviction",
                                                    .compress_above = _i % 2 ? 100 : 0});
    uint64_t seed = (uint64_t)_i;

    fill_mixed(whole, sizeof whole, &seed);
    for (int round = 0; round < 6; round++) {
        size_t length = draw(&seed) % (round % 2 ? 50000 : 50);

        OK(larder_set(cache, S("k"), whole, length, 0));
        while (length < (_i / 2 ? 500000 : 150000)) {
            uint64_t choice = draw(&seed) % 64;

            length = append_some(cache, length, &seed);
            check_range(cache, length, &seed);
            OK(item_set(cache, draw(&seed) % 100, draw(&seed) % 4000, 0));
            if (choice < 4)
                OK(larder_touch(cache, S("k"), choice * 3600000));
            else if (choice == 4)
                length = step_in_transaction(cache, length, &seed);
            else if (choice == 5)
                check_whole(cache, length);
        }
        check_whole(cache, length);
        assert_sound(cache);
    }
    OK(larder_del_prefix(cache, NULL, 0, NULL));
    ck_assert_uint_eq(stats_of(cache).payload_bytes, 0);
}

TEST(an_appended_string_survives_a_rebuild_and_serves_as_a_stale_value)
{
    struct larder *cache;
    struct larder_options options = {.size = 4 * MIB};
    const struct larder_lease_options lease = {.stale_ms = 3600000, .no_wait = true};
    struct larder_item item;
    uint64_t seed = 1;
    size_t length = 200000;

    fill_mixed(whole, sizeof whole, &seed);
    OK(larder_open("test", &options, &cache));
    OK(larder_set(cache, S("k"), whole, length, 0));
    while (length < 220000)
        length = append_some(cache, length, &seed);
    larder_close(cache);

    options.events_size = 64 * KIB;
    cache = cache_open("test", &options);
    ck_assert_uint_eq(info_of(cache).events_size, options.events_size);
    check_whole(cache, length);

    while (length < 240000)
        length = append_some(cache, length, &seed);
    OK(larder_touch(cache, S("k"), 20));
    WAIT_UNTIL(larder_peek(cache, S("k"), NULL, 0, NULL) == LARDER_MISS);
    EXPECT(LARDER_MISS, larder_lease(cache, S("k"), part, sizeof part, &lease, &item));
    OK(larder_lease(cache, S("k"), part, sizeof part, &lease, &item));
    ck_assert(item.stale && item.length == length && memcmp(part, whole, length) == 0);
    assert_sound(cache);
}

#define LINE 64
#define LINES 2000
#define APPENDERS 3

/* Appends lines that each name their writer and their turn, and reads the last line meanwhile. */
static void append_lines(struct larder *cache, unsigned number)
{
    for (uint64_t turn = 0; turn < LINES; turn++) {
        uint64_t line[LINE / sizeof(uint64_t)] = {turn * APPENDERS + number};

        pattern_fill(line + 1, LINE - sizeof *line, *line);
        OK(larder_append(cache, S("k"), line, LINE, NULL));
        OK(larder_read_range(cache, S("k"), -LINE * (int64_t)(1 + turn % 50), line, LINE, NULL,
                             NULL));
        REQUIRE(pattern_matches(line + 1, LINE - sizeof *line, *line));
    }
}

TEST(concurrent_appends_all_land_in_order)
{
    struct larder *cache = cache_new(4 * MIB, "noeviction");
    uint64_t turns[APPENDERS] = {0}, name;
    size_t length;

    workers_run(APPENDERS, append_lines, cache);
    OK(larder_get(cache, S("k"), part, sizeof part, &length));
    ck_assert_uint_eq(length, (size_t)APPENDERS * LINES * LINE);
    for (size_t at = 0; at < length; at += LINE) {
        memcpy(&name, part + at, sizeof name);
        REQUIRE(name / APPENDERS == turns[name % APPENDERS]++);
    }
    assert_sound(cache);
}
