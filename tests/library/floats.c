/* larder_incr_float(): the text that it reads and writes. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "support/cache.h"
#include "support/workers.h"

static const struct {
    const char *before;
    double delta;
    const char *after;
} sums[] = {
    {"10.50", 0.1, "10.6"},
    {"5.0e3", 200, "5200"},
    {"0.1", 0.2, "0.30000000000000004"},
    {"-.5", 0.5, "0"},
    {"-0", -0.0, "0"},
    {"+3.", -4.25, "-1.25"},
    {"1E-7", 0, "0.0000001"},
    {"1e+23", 0, "100000000000000000000000"},
    {"1e-99999999999", 1, "1"},
    {"0", 0x1p-44, "0.00000000000005684341886080802"},
};

TEST_EACH(a_sum_is_stored_in_the_fewest_digits, COUNT(sums))
{
    struct larder *cache = cache_new(MIB, NULL);
    double result;

    OK(larder_set(cache, S("n"), S(sums[_i].before), 0));
    OK(larder_incr_float(cache, S("n"), sums[_i].delta, NULL, &result));
    ck_assert_str_eq(text_of(cache, "n"), sums[_i].after);
    ck_assert(result == strtod(sums[_i].after, NULL));
}

TEST(every_finite_double_reads_back_the_same)
{
    struct larder *cache = cache_open("test", &(struct larder_options){.compress_above = 40});
    const double edges[] = {DBL_MAX, -DBL_MAX, DBL_MIN, -DBL_TRUE_MIN};
    uint64_t seed = 1;
    char text[400];

    for (size_t round = 0; round < 3000; round++) {
        uint64_t bits = draw(&seed);
        double number, back;
        size_t length;

        memcpy(&number, &bits, sizeof number);
        if (round < COUNT(edges))
            number = edges[round];
        if (!isfinite(number))
            continue;
        OK(larder_incr_float(cache, KEY(round), number, NULL, NULL));
        OK(larder_get(cache, KEY(round), text, sizeof text - 1, &length));
        text[length] = 0;
        REQUIRE(strspn(text, "-.0123456789") == length && strtod(text, NULL) == number);
        /* A set compresses the long ones. */
        OK(larder_set(cache, KEY(round), text, length, 0));
        OK(larder_incr_float(cache, KEY(round), 0, NULL, &back));
        REQUIRE(back == number);
    }
}

TEST(what_is_no_finite_number_is_refused)
{
    static const char *const texts[] = {"",    ".",   "-",   " 1",   "1 ",    "1,5",   "1e",
                                        "1e+", "nan", "inf", "0x10", "1.2.3", "1e999", "e5"};
    struct larder *cache = cache_new(MIB, NULL);
    char digits[401];

    for (size_t i = 0; i < COUNT(texts); i++) {
        OK(larder_set(cache, S("n"), S(texts[i]), 0));
        EXPECT(LARDER_NOT_INTEGER, larder_incr_float(cache, S("n"), 1, NULL, NULL));
        SAYS("not a finite decimal number");
        ck_assert_str_eq(text_of(cache, "n"), texts[i]);
    }
    OK(larder_set(cache, S("n"), memset(digits, '0', sizeof digits), sizeof digits, 0));
    EXPECT(LARDER_NOT_INTEGER, larder_incr_float(cache, S("n"), 1, NULL, NULL));

    OK(larder_set(cache, S("n"), S("1e308"), 0));
    EXPECT(LARDER_OVERFLOW, larder_incr_float(cache, S("n"), 1e308, NULL, NULL));
    EXPECT(LARDER_INVALID, larder_incr_float(cache, S("n"), NAN, NULL, NULL));
    EXPECT(LARDER_INVALID, larder_incr_float(cache, S("n"), -INFINITY, NULL, NULL));
    ck_assert_str_eq(text_of(cache, "n"), "1e308");
    OK(larder_hincrby(cache, S("hash"), S("field"), 1, NULL));
    EXPECT(LARDER_WRONG_TYPE, larder_incr_float(cache, S("hash"), 1, NULL, NULL));
}

TEST(a_counter_becomes_a_float_and_keeps_its_ttl_and_note)
{
    struct larder *cache = cache_new(MIB, NULL);
    const struct larder_incr_options strict = {.must_exist = true, .must_be_int = true};
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_incr_float(cache, S("n"), 1, &strict, NULL));
    for (int i = 0; i < 3; i++)
        OK(larder_incr_with(cache, S("n"), 1,
                            &(struct larder_incr_options){.ttl_ms = 60000, .note = 7}, NULL));
    for (int i = 0; i < 2; i++)
        OK(larder_incr_float(cache, S("n"), 0.25, &strict, NULL));
    ck_assert_str_eq(text_of(cache, "n"), "3.5");
    OK(larder_peek(cache, S("n"), NULL, 0, &item));
    ck_assert(item.flags == LARDER_FLAGS_FLOAT && item.note == 7 && item.ttl_ms > 0);

    OK(larder_put(cache, S("n"), S("5"), &(struct larder_put_options){.flags = 300}));
    EXPECT(LARDER_NOT_INTEGER, larder_incr_float(cache, S("n"), 1, &strict, NULL));
    OK(larder_incr_float(cache, S("n"), 0.5, NULL, NULL));
    OK(larder_peek(cache, S("n"), NULL, 0, &item));
    ck_assert_uint_eq(item.flags, 300);
}

static void add_ones(struct larder *cache, unsigned number)
{
    for (int i = 0; i < 3000; i++)
        OK(number % 2 ? larder_incr(cache, S("n"), 1, 0, NULL)
                      : larder_incr_float(cache, S("n"), 1, NULL, NULL));
}

TEST(no_increment_of_either_kind_is_lost)
{
    struct larder *cache = cache_new(MIB, NULL);

    workers_run(4, add_ones, cache);
    ck_assert_str_eq(text_of(cache, "n"), "12000");
}
