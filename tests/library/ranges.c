/* Reading a part of a string. */
#include <sys/param.h>

#include "support/cache.h"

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
