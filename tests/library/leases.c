/* One computation per missing key. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

static const struct larder_lease_options at_once = {.no_wait = true};
static char buffer[100 * KIB];
static struct larder_item item;

static enum larder_status lease(struct larder *cache, const struct larder_lease_options *options)
{
    return larder_lease(cache, KEY(1), buffer, sizeof buffer, options, &item);
}

static enum larder_status fill(struct larder *cache, uint64_t token)
{
    return larder_put(cache, KEY(1), S("late"),
                      &(struct larder_put_options){.when = LARDER_IF_LEASED, .token = token});
}

static unsigned *computations;

static enum larder_status compute_slowly(void *cache, void *buf, size_t size, size_t *length)
{
    __sync_fetch_and_add(computations, 1);
    /* Each worker counts itself in first, which shows that other keys do not wait. */
    WAIT_UNTIL(strcmp(text_of(cache, "arrived"), "50") == 0);
    *length = (size_t)snprintf(buf, size, "page");
    return LARDER_OK;
}

static void fetch_the_page(struct larder *cache, unsigned number)
{
    size_t length;

    (void)number;
    OK(larder_incr(cache, S("arrived"), 1, 0, NULL));
    OK(larder_fetch(cache, KEY(1), buffer, sizeof buffer, &length, compute_slowly, cache, 60000,
                    NULL));
    REQUIRE(length == 4 && memcmp(buffer, "page", 4) == 0);
}

TEST(of_fifty_workers_one_computes)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t left;

    computations = shared_memory(sizeof *computations);
    workers_run(50, fetch_the_page, cache);
    ck_assert_uint_eq(*computations, 1);
    OK(larder_ttl(cache, KEY(1), &left));
    ck_assert(left > 0 && left <= 60000);
}

TEST(a_leased_key_is_absent_and_is_never_evicted)
{
    struct larder *cache = cache_new(MIB, "allkeys-random");

    EXPECT(LARDER_MISS, lease(cache, NULL));

    uint64_t token = item.token;
    ck_assert(!item_get(cache, 1) && stats_of(cache).items == 0 && stats_of(cache).writes == 0);
    EXPECT(LARDER_MISS, larder_touch(cache, KEY(1), 1));
    EXPECT(LARDER_MISS, larder_replace(cache, KEY(1), "", 0, 0));
    EXPECT(LARDER_MISS, larder_cas(cache, KEY(1), "", 0, 0, token));
    EXPECT(LARDER_MISS, larder_scan(cache, &(uint64_t){0}, buffer, &(size_t){0}, NULL));
    items_set(cache, 2, 50000, 200, 0);
    EXPECT(LARDER_EXISTS, lease(cache, &at_once));
    OK(fill(cache, token));
    EXPECT(LARDER_CHANGED, fill(cache, token));
    EXPECT(LARDER_CHANGED, larder_release(cache, KEY(1), token));
    ck_assert_str_eq(text_of(cache, item_key(1).text), "late");
}

TEST_EACH(a_write_during_the_computation_wins, 7)
{
    struct larder *cache = cache_new(MIB, NULL);

    EXPECT(LARDER_MISS, lease(cache, NULL));
    switch (_i) {
    case 0:
        OK(larder_set(cache, KEY(1), S("1"), 0));
        break;
    case 1:
        OK(larder_add(cache, KEY(1), S("1"), 0));
        break;
    case 2:
        OK(larder_incr(cache, KEY(1), 1, 0, NULL));
        break;
    case 3:
        EXPECT(LARDER_MISS, larder_del(cache, KEY(1)));
        break;
    case 4:
        OK(larder_del_prefix(cache, S("item"), NULL));
        break;
    case 5:
        OK(larder_clear(cache));
        break;
    default:
        OK(larder_remove("test"));
    }
    EXPECT(LARDER_CHANGED, fill(cache, item.token));
    ck_assert_str_eq(text_of(cache, item_key(1).text), _i < 3 ? "1" : "(miss)");
}

static void hold_and_hang(struct larder *cache, unsigned lease_ms)
{
    EXPECT(LARDER_MISS, lease(cache, &(struct larder_lease_options){.lease_ms = lease_ms}));
    OK(larder_set(cache, S("token"), &item.token, sizeof item.token, 0));
    for (;;)
        pause();
}

TEST(a_killed_holder_is_replaced_at_once)
{
    struct larder *cache = cache_new(MIB, NULL);
    pid_t holder = worker_start(hold_and_hang, cache, 3600000);

    WAIT_UNTIL(larder_exists(cache, S("token")) == LARDER_OK);
    ck_assert_int_eq(kill(holder, SIGSTOP), 0);
    EXPECT(LARDER_EXISTS, lease(cache, &at_once));
    worker_kill(holder);
    EXPECT(LARDER_MISS, lease(cache, &at_once));
    OK(fill(cache, item.token));
}

TEST(a_hung_holder_is_replaced_at_its_deadline)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t before = now_ms(), token;
    pid_t holder = worker_start(hold_and_hang, cache, 200);

    WAIT_UNTIL(larder_get(cache, S("token"), &token, sizeof token, NULL) == LARDER_OK);
    EXPECT(LARDER_MISS, lease(cache, NULL));
    ck_assert_uint_ge(now_ms(), before + 200);
    EXPECT(LARDER_CHANGED, larder_release(cache, KEY(1), token));
    EXPECT(LARDER_EXISTS, lease(cache, &at_once));
    OK(fill(cache, token));
    worker_kill(holder);
}

TEST_EACH(waiters_may_have_the_stale_value, 2)
{
    const struct larder_lease_options lenient = {.stale_ms = 3600000};
    struct larder *cache = cache_new(MIB, NULL);
    size_t length = _i ? sizeof buffer : 100;

    OK(item_set(cache, 1, length, 1));
    sleep_ms(20);
    for (int holder = 0; holder < 2; holder++) {
        EXPECT(LARDER_MISS, lease(cache, &lenient));

        uint64_t token = item.token;
        items_set(cache, 2, 10000, 200, 0);
        OK(lease(cache, &lenient));
        ck_assert(item.stale && item.length == length && pattern_matches(buffer, length, 1));
        EXPECT(LARDER_EXISTS, lease(cache, &at_once));
        EXPECT(LARDER_EXISTS,
               lease(cache, &(struct larder_lease_options){.stale_ms = 5, .no_wait = true}));
        ck_assert(!item_get(cache, 1));
        OK(holder ? fill(cache, token) : larder_release(cache, KEY(1), token));
        EXPECT(LARDER_CHANGED, fill(cache, token));
    }
    OK(lease(cache, &lenient));
    ck_assert(!item.stale && item.length == 4);
    ck_assert_uint_eq(stats_of(cache).expirations, 1);
    assert_sound(cache);
}

static struct larder *nesting;

/* The value of "3" is that of "2" plus an x, and so on. "0" asks for "3" again, and then ends. */
static enum larder_status compute_nested(void *depth, void *buf, size_t size, size_t *length)
{
    int below = *(int *)depth - 1;
    char key = "0123"[below < 0 ? 3 : below];
    enum larder_status status = below < -1 ? LARDER_OK
                                           : larder_fetch(nesting, &key, 1, buf, size, length,
                                                          compute_nested, &below, 0, NULL);

    ((char *)buf)[(*length)++] = 'x';
    return status;
}

TEST(fetches_nest_even_on_their_own_key)
{
    size_t length;

    nesting = cache_new(MIB, NULL);
    OK(larder_fetch(nesting, "3", 1, buffer, sizeof buffer, &length, compute_nested, &(int){3}, 0,
                    &at_once));
    ck_assert_str_eq(text_of(nesting, "3"), "xxxxx");
    ck_assert_str_eq(text_of(nesting, "1"), "xxx");
}

static enum larder_status compute_with(void *status, void *buf, size_t size, size_t *length)
{
    pattern_fill(buf, *length = size, 1);
    return *(enum larder_status *)status;
}

TEST(a_failed_computation_releases_the_lease)
{
    struct larder *cache = cache_new(MIB, NULL);
    enum larder_status failure = LARDER_SYSTEM;

    EXPECT(failure, larder_fetch(cache, KEY(1), buffer, 10, NULL, compute_with, &failure, 0, NULL));
    EXPECT(LARDER_MISS, lease(cache, &at_once));
}

TEST(a_fetch_in_a_full_cache_still_gives_its_result)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    enum larder_status success = LARDER_OK;
    size_t length;

    items_fill(cache, 2, 200, 0);
    OK(larder_fetch(cache, KEY(1), buffer, sizeof buffer, &length, compute_with, &success, 0,
                    NULL));
    ck_assert(length == sizeof buffer && pattern_matches(buffer, length, 1));
    ck_assert(!item_get(cache, 1));
    ck_assert_int_ne(lease(cache, &at_once), LARDER_EXISTS);
}

TEST_EACH(stale_values_give_way_to_the_values_that_replace_them, 2)
{
    struct larder *cache = cache_new(MIB, _i ? "volatile-lru" : NULL);
    struct larder_put_options fills[8];

    for (uint64_t n = 0; n < COUNT(fills); n++)
        OK(item_set(cache, n, 90 * KIB, 3600000));
    for (uint64_t n = 0; n < COUNT(fills); n++) {
        OK(larder_touch(cache, KEY(n), 1));
        sleep_ms(2);
        EXPECT(LARDER_MISS, larder_lease(cache, KEY(n), NULL, 0, NULL, &item));
        fills[n] = (struct larder_put_options){
            .when = LARDER_IF_LEASED, .token = item.token, .ttl_ms = 3600000};
    }
    OK(item_set(cache, 100, 256 * KIB, 3600000));
    for (uint64_t n = 0; n < COUNT(fills); n++)
        OK(larder_put(cache, KEY(n), buffer, sizeof buffer, &fills[n]));
    assert_sound(cache);
}

TEST(leases_do_not_pass_for_keys_that_a_volatile_policy_may_evict)
{
    struct larder *cache = cache_new(MIB, "noeviction");

    for (uint64_t n = 0; n < 10; n++) {
        EXPECT(LARDER_MISS, larder_lease(cache, KEY(n), NULL, 0, NULL, &item));
        items_set(cache, 100 * n + 100, 100 * n + 200, 200, 0);
    }
    OK(larder_set_policy(cache, "volatile-lru"));
    items_fill(cache, 2000, 200, 0);
    EXPECT(LARDER_FULL, item_set(cache, 10, 10 * KIB, 0));
    ck_assert_uint_lt(stats_of(cache).moved_bytes, MIB);
}
