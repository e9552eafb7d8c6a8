/* Rate limits. */
#include "support/cache.h"
#include "support/workers.h"

#define CLIENT S("api:7")
#define HOUR 3600000

static struct larder_verdict ask(struct larder *cache, uint64_t limit, uint64_t period_ms,
                                 uint64_t cost)
{
    struct larder_verdict verdict;

    OK(larder_rate_limit(cache, CLIENT, limit, period_ms, cost, &verdict));
    return verdict;
}

TEST(a_limit_counts_what_it_allows_and_nothing_else)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_verdict verdict = ask(cache, 10, HOUR, 0);

    ck_assert(verdict.allowed && verdict.remaining == 10 && !verdict.refill_ms);
    EXPECT(LARDER_MISS, larder_exists(cache, CLIENT));
    ck_assert_uint_eq(ask(cache, 10, HOUR, 7).remaining, 3);
    verdict = ask(cache, 10, HOUR, 4);
    ck_assert(!verdict.allowed && verdict.remaining == 3);
    ck_assert(verdict.retry_after_ms > HOUR - 60000 && verdict.retry_after_ms <= HOUR);
    ck_assert_uint_eq(ask(cache, 10, HOUR, 11).retry_after_ms, UINT64_MAX);
    verdict = ask(cache, 10, HOUR, 3);
    ck_assert(verdict.allowed && !verdict.remaining && !verdict.retry_after_ms);
    ck_assert(!ask(cache, 10, HOUR, 0).allowed);
    ck_assert(!ask(cache, 0, HOUR, 1).allowed);
    ck_assert_uint_eq(ask(cache, 12, UINT64_MAX, 1).remaining, 1);
    OK(larder_del(cache, CLIENT));
    ck_assert_uint_eq(ask(cache, 10, HOUR, 1).remaining, 9);
}

TEST(a_limit_refuses_bad_arguments_and_other_values)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_verdict verdict;

    EXPECT(LARDER_INVALID, larder_rate_limit(cache, CLIENT, 1, 0, 1, &verdict));
    OK(larder_set(cache, CLIENT, S("a page of some length"), 0));
    EXPECT(LARDER_WRONG_TYPE, larder_rate_limit(cache, CLIENT, 1, 1, 1, &verdict));
    ck_assert_str_eq(text_of(cache, "api:7"), "a page of some length");
}

/* A request is counted at some moment between the two readings of the clock around its call. */
TEST_EACH(no_stretch_of_one_period_allows_more_than_the_limit, 2)
{
    enum { PERIOD = 60, ALLOWED_MAX = 1000 };
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t limit = _i ? 200 : 5, before[ALLOWED_MAX], seed = 1;

    for (uint64_t allowed = 0; allowed < 4 * limit;) {
        before[allowed] = now_ms();

        struct larder_verdict verdict = ask(cache, limit, PERIOD, 1);
        if (verdict.allowed) {
            REQUIRE(allowed < limit || now_ms() - before[allowed - limit] >= PERIOD);
            allowed++;
            if (draw(&seed) % limit < 5)
                sleep_ms(draw(&seed) % 10);
        } else {
            REQUIRE(verdict.retry_after_ms <= PERIOD);
            sleep_ms(verdict.retry_after_ms);
            REQUIRE(ask(cache, limit, PERIOD, 0).allowed);
        }
    }
}

TEST(an_edited_period_keeps_the_counts_and_their_size)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_item item;

    for (uint64_t i = 0; i < 300; i++)
        ck_assert_uint_eq(ask(cache, i < 64 ? 64 : 1000, HOUR + i * 7919, 1).remaining,
                          (i < 64 ? 63 : 999) - i);
    OK(larder_peek(cache, CLIENT, NULL, 0, &item));
    ck_assert(item.length <= 1048 && item.ttl_ms > HOUR);
}

static uint64_t *allowed;

static void request(struct larder *cache, unsigned number)
{
    for (uint64_t i = 0; i < 5000; i++) {
        allowed[number] += ask(cache, 7777, HOUR, 1).allowed;
        OK(item_set(cache, (uint64_t)number * 5000 + i, 300, 0));
    }
}

TEST(a_limit_is_exact_across_workers_in_a_full_cache)
{
    struct larder *cache = cache_new(4 * MIB, NULL);

    allowed = shared_memory(4 * sizeof *allowed);
    workers_run(4, request, cache);
    ck_assert_uint_eq(allowed[0] + allowed[1] + allowed[2] + allowed[3], 7777);
}
