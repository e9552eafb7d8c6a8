/* A counter that is incremented in place is still a string of decimal text to every other call. */
#include <stdlib.h>

#include "support/cache.h"
#include "support/workers.h"

#define COUNTER S("counter")

static int64_t add(struct larder *cache, int64_t delta)
{
    int64_t result;

    OK(larder_incr(cache, COUNTER, delta, 0, &result));
    return result;
}

static struct larder *counted_to_twelve(void)
{
    struct larder *cache = cache_new(MIB, NULL);

    for (int i = 0; i < 12; i++)
        add(cache, 1);
    return cache;
}

static void assert_text(struct larder *cache, const char *text)
{
    char value[32] = {0};
    struct larder_item item;

    OK(larder_read(cache, COUNTER, value, sizeof value - 1, &item));
    ck_assert_str_eq(value, text);
    ck_assert_uint_eq(item.length, strlen(text));
    assert_sound(cache);
}

TEST(increments_after_the_second_write_no_record)
{
    struct larder *cache = counted_to_twelve();
    struct larder_stats before = stats_of(cache);

    for (int i = 0; i < 1000; i++)
        add(cache, -1);
    assert_text(cache, "-988");
    ck_assert_uint_eq(stats_of(cache).dead_bytes, before.dead_bytes);
    ck_assert_uint_eq(stats_of(cache).writes, before.writes + 1000);
}

TEST(every_integer_of_64_bits_can_be_counted_through)
{
    struct larder *cache = counted_to_twelve();

    ck_assert_int_eq(add(cache, INT64_MAX / 2 - 13), INT64_MAX / 2 - 1);
    for (int64_t i = 0; i < 3; i++)
        ck_assert_int_eq(add(cache, 1), INT64_MAX / 2 + i);
    add(cache, INT64_MAX / 2 - 1);
    assert_text(cache, "9223372036854775807");
    EXPECT(LARDER_OVERFLOW, larder_incr(cache, COUNTER, 1, 0, NULL));
    ck_assert_int_eq(add(cache, INT64_MIN), -1);
    EXPECT(LARDER_OVERFLOW, larder_incr(cache, COUNTER, INT64_MIN, 0, NULL));
    add(cache, INT64_MIN + 1);
    assert_text(cache, "-9223372036854775808");
}

TEST_EACH(an_append_sees_the_count, 2)
{
    struct larder *cache = counted_to_twelve();
    static char more[50000] = "34", value[sizeof more + 2];
    size_t length;

    OK(larder_append(cache, COUNTER, more, _i ? sizeof more : 2, NULL));
    OK(larder_get(cache, COUNTER, value, sizeof value, &length));
    ck_assert(length == (_i ? sizeof value : 4) && strcmp(value, "1234") == 0);
}

TEST(a_token_goes_stale_with_the_next_increment)
{
    struct larder *cache = counted_to_twelve();
    struct larder_item item;

    OK(larder_read_token(cache, COUNTER, (char[8]){0}, 8, &item));
    ck_assert_int_eq(add(cache, 1), 13);
    EXPECT(LARDER_CHANGED, larder_cas(cache, COUNTER, S("0"), 0, item.token));
    assert_text(cache, "13");
}

TEST(a_take_that_fails_and_a_touch_leave_the_count)
{
    struct larder *cache = counted_to_twelve();

    EXPECT(LARDER_SHORT_BUFFER, larder_take(cache, COUNTER, (char[1]){0}, 1, NULL));
    ck_assert_int_eq(add(cache, 1), 13);
    OK(larder_touch(cache, COUNTER, 20));
    ck_assert_int_eq(add(cache, 1), 14);
    sleep_ms(25);
    ck_assert_int_eq(add(cache, 1), 1);
}

static int64_t *taken;

static void count_among_others(struct larder *cache, unsigned number)
{
    char value[32];
    struct larder_item item;

    for (uint64_t n = 0, seed = number; n < 100000; n++) {
        add(cache, 1);
        if (n % 4 == 0)
            OK(item_set(cache, draw(&seed) % 3000, 200, 0));
        if (n % 64 == number)
            larder_touch(cache, COUNTER, 3600000 + n);
        if (n % 512 == number)
            larder_read_token(cache, COUNTER, value, sizeof value, &item);
        if (n % 16384 == number && larder_take(cache, COUNTER, value, 31, &item) == LARDER_OK) {
            value[item.length] = '\0';
            taken[number] += strtol(value, NULL, 10);
        }
    }
}

TEST(no_increment_is_lost_to_a_touch_a_token_a_take_or_the_cleaner)
{
    struct larder *cache = cache_new(MIB, "noeviction");

    taken = shared_memory(3 * sizeof *taken);
    workers_run(3, count_among_others, cache);
    ck_assert_int_eq(add(cache, 0) + taken[0] + taken[1] + taken[2], 300000);
    ck_assert_uint_gt(stats_of(cache).moved_bytes, 0);
}
