/*
 * What the default policy keeps in a full cache: originals, hot sets, and items with no TTL. A copy
 * is a value stored after a miss, which can be computed again. Any other is an original.
 */
#include <pthread.h>

#include "support/cache.h"
#include "support/workers.h"

#define LENGTH 200
#define HOUR UINT64_C(3600000)
#define SUBJECTS 100 /* Items 0 to 99 are the ones that a test watches. */

static struct larder *cache;
static uint64_t capacity, next = 1000000; /* How many items fit, and the next new one. */
static char value[LENGTH];

static void start(uint64_t size)
{
    cache = cache_new(size, NULL);
    capacity = items_fill(cache, next, LENGTH, HOUR);
    OK(larder_clear(cache));
}

static void miss(uint64_t n)
{
    REQUIRE(!item_get(cache, n));
}

static void set(uint64_t n)
{
    OK(item_set(cache, n, LENGTH, HOUR));
}

/* Each of these scans writes `percent` of the cache's capacity in new items. */
static void scan_with_misses(unsigned percent)
{
    for (uint64_t end = next + capacity * percent / 100; next < end; next++) {
        miss(next);
        set(next);
    }
}

static void scan_with_sets(unsigned percent)
{
    for (uint64_t end = next + capacity * percent / 100; next < end; next++)
        set(next);
}

/* Leaves main full of items that have been used, so that probation is short. */
static void serve_pages(void)
{
    for (uint64_t end = next + 3 * capacity; next < end; next++) {
        miss(next);
        set(next);
        item_get(cache, next - capacity / 16);
    }
}

static void miss_and_set(uint64_t n)
{
    miss(n);
    set(n);
}

static void miss_and_set_a_big_value(uint64_t n)
{
    miss(n);
    OK(item_set(cache, n, 3000, HOUR));
}

static void fill_a_lease(uint64_t n)
{
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_lease(cache, KEY(n), value, LENGTH, NULL, &item));
    /* The computation misses so many other keys that this miss is forgotten. */
    for (uint64_t other = SUBJECTS; other < 2000; other++)
        miss(other);
    OK(larder_put(cache, KEY(n), value, LENGTH,
                  &(struct larder_put_options){
                      .when = LARDER_IF_LEASED, .token = item.token, .ttl_ms = HOUR}));
}

static void miss_and_add(uint64_t n)
{
    miss(n);
    OK(larder_add(cache, KEY(n), value, LENGTH, HOUR));
}

static void miss_and_count(uint64_t n)
{
    miss(n);
    OK(larder_incr(cache, KEY(n), 1, HOUR, NULL));
}

static void miss_and_set_twice(uint64_t n)
{
    miss_and_set(n);
    set(n);
}

static void miss_and_make_a_hash(uint64_t n)
{
    miss(n);
    OK(larder_hset(cache, KEY(n), &(struct larder_member){.bytes = "name", .length = 4}, 1, NULL));
    OK(larder_touch(cache, KEY(n), HOUR));
}

static void check_and_set(uint64_t n)
{
    EXPECT(LARDER_MISS, larder_exists(cache, KEY(n)));
    set(n);
}

static void set_again_after_a_delete(uint64_t n)
{
    miss_and_set(n);
    OK(larder_del(cache, KEY(n)));
    set(n);
}

static void *miss_in_thread(void *n)
{
    miss(*(uint64_t *)n);
    return NULL;
}

static void set_after_another_thread_missed(uint64_t n)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, miss_in_thread, &n) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    set(n);
}

static uint64_t subjects_left_after(void (*make)(uint64_t), void (*scan)(unsigned))
{
    uint64_t left = 0;

    start(4 * MIB);
    serve_pages();
    for (uint64_t n = 0; n < SUBJECTS; n++)
        make(n);
    scan(75);
    for (uint64_t n = 0; n < SUBJECTS; n++)
        left += larder_exists(cache, KEY(n)) == LARDER_OK;
    return left;
}

static void (*const copies[])(uint64_t) = {miss_and_set, miss_and_set_a_big_value, fill_a_lease};
static void (*const originals[])(uint64_t) = {
    set,           miss_and_add,         miss_and_count,           miss_and_set_twice,
    check_and_set, miss_and_make_a_hash, set_again_after_a_delete, set_after_another_thread_missed,
};
static void (*const scans[])(unsigned) = {scan_with_misses, scan_with_sets};

/* A few survive: they match another key's ghost, or are copied to main with a lease's segment. */
TEST_EACH(a_copy_that_is_not_used_goes_early, COUNT(copies))
{
    ck_assert_uint_le(subjects_left_after(copies[_i], scan_with_misses), SUBJECTS / 10);
}

/* One original may be taken for a copy, if two fingerprints match. */
TEST_EACH(an_original_lasts_about_as_long_as_under_lru, 2 * COUNT(originals))
{
    ck_assert_uint_ge(subjects_left_after(originals[_i / 2], scans[_i % 2]), SUBJECTS - 1);
}

/*
 * Each new page is followed by three reads of recent ones, so the cleaner copies most pages several
 * times and the log turns over fast. LRU would keep an unused item for 55% of the cache.
 */
static void serve_news(unsigned percent)
{
    uint64_t recent = capacity * 45 / 100;

    for (uint64_t end = next + capacity * percent / 100; next < end; next++) {
        miss_and_set(next);
        for (uint64_t read = 1; read <= 3; read++)
            item_get(cache, next - (next * 7919 + read * recent / 3) % recent);
    }
}

static void miss_and_set_a_small_value(uint64_t n)
{
    miss(n);
    OK(item_set(cache, n, 8, HOUR));
}

static void (*const sessions[])(uint64_t) = {miss_and_set_a_small_value, set, miss_and_add};

TEST_EACH(sessions_outlast_lru_while_the_cleaner_copies_much, COUNT(sessions))
{
    start(4 * MIB);
    serve_news(300);
    for (uint64_t n = 0; n < SUBJECTS; n++)
        sessions[_i](n);
    serve_news(55);
    ck_assert_uint_ge(items_count(cache, 0, SUBJECTS), SUBJECTS - 1);
    serve_news(500);
    ck_assert_uint_eq(items_count(cache, 0, SUBJECTS), 0);
}

/* A rate limiter's counter, or a session whose handler reads before it writes. */
TEST_EACH(a_small_item_written_after_a_miss_lasts_as_long_as_under_lru, COUNT(scans))
{
    ck_assert_uint_eq(subjects_left_after(miss_and_set_a_small_value, scans[_i]), SUBJECTS);
}

TEST(small_items_that_are_never_used_do_not_displace_a_working_set)
{
    uint64_t misses = 0;

    start(4 * MIB);
    for (int pass = 0; pass < 12; pass++)
        for (uint64_t n = 0; n < capacity / 2; n++) {
            if (!item_get(cache, n)) {
                set(n);
                misses += pass >= 6;
            }
            miss_and_set_a_small_value(next++);
            miss_and_set_a_small_value(next++);
        }
    ck_assert_uint_lt(misses, capacity / 20);
}

TEST_EACH(a_hot_set_survives_a_scan_of_either_kind, COUNT(scans))
{
    start(4 * MIB);
    serve_pages();
    for (int pass = 0; pass < 5; pass++) {
        for (uint64_t n = 0; n < capacity / 5; n++)
            if (!item_get(cache, n))
                set(n);
        scan_with_misses(2);
    }
    scans[_i](1000);
    ck_assert_uint_ge(items_count(cache, 0, capacity / 5), capacity / 5 * 9 / 10);
}

/* Items with no TTL that are never read must not be mistaken for an endless scan. */
TEST_EACH(heat_fades_once_other_items_are_used, 2)
{
    start(4 * MIB);
    items_set(cache, capacity, capacity + _i * capacity * 45 / 100, LENGTH, 0);
    items_set(cache, 0, capacity / 5, LENGTH, HOUR);
    scan_with_sets(5);
    for (int pass = 0; pass < 3; pass++)
        items_get(cache, 0, capacity / 5);
    for (uint64_t end = next + 6 * capacity; next < end; next++) {
        set(next);
        item_get(cache, next);
    }
    ck_assert_uint_lt(items_count(cache, 0, capacity / 5), capacity / 50);
}

/* With small items and big ones, and in one stretch of the log longer than a write will copy. */
TEST_EACH(items_with_no_ttl_go_last_while_they_take_under_half, 4)
{
    size_t length = _i & 2 ? 100000 : LENGTH;

    start(8 * MIB);

    uint64_t count = capacity * (LENGTH + 40) * 2 / 5 / (length + 32);
    items_set(cache, 0, count, length, 0);
    scans[_i % 2](500);
    ck_assert_uint_eq(items_count(cache, 0, count), count);
    assert_sound(cache);
}

/* Copies with no TTL cannot be found by their deadlines, and must go first all the same. */
TEST(items_with_no_ttl_outlast_copies_with_none)
{
    start(8 * MIB);
    items_set(cache, 0, capacity * 2 / 5, LENGTH, 0);
    for (uint64_t end = next + 5 * capacity; next < end; next++) {
        miss(next);
        OK(item_set(cache, next, LENGTH, 0));
    }
    ck_assert_uint_eq(items_count(cache, 0, capacity * 2 / 5), capacity * 2 / 5);
}

static void keep_a_result(uint64_t n, size_t length)
{
    miss(n);
    OK(item_set(cache, n, length, 0));
}

static void keep_a_leased_result(uint64_t n, size_t length)
{
    static char result[3000];
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_lease(cache, KEY(n), result, length, NULL, &item));
    pattern_fill(result, length, n);
    OK(larder_put(cache, KEY(n), result, length,
                  &(struct larder_put_options){.when = LARDER_IF_LEASED, .token = item.token}));
}

static void *keep_in_thread(void *n)
{
    keep_a_result(*(uint64_t *)n, LENGTH);
    return NULL;
}

static void keep_a_result_second(uint64_t n, size_t length)
{
    pthread_t thread;

    miss(n);
    REQUIRE(pthread_create(&thread, NULL, keep_in_thread, &n) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    OK(item_set(cache, n, length, 0));
}

static void (*const results[])(uint64_t, size_t) = {keep_a_result, keep_a_leased_result,
                                                    keep_a_result_second};

/* They were hot once, as before a deploy that changed their keys. */
TEST_EACH(obsolete_copies_with_no_ttl_give_their_space_back, 2 * COUNT(results))
{
    size_t length = _i % 2 ? 3000 : LENGTH;

    start(2 * MIB);

    uint64_t count = capacity * LENGTH / length / 5;
    for (uint64_t n = 0; n < count; n++)
        results[_i / 2](n, length);
    for (int pass = 0; pass < 3; pass++) {
        scan_with_misses(5);
        ck_assert_uint_eq(items_get(cache, 0, count), count);
    }
    serve_pages();
    serve_pages();
    ck_assert_uint_le(items_count(cache, 0, count), count / 50);
}

TEST(a_copy_with_no_ttl_that_is_written_again_goes_last)
{
    start(2 * MIB);
    for (uint64_t n = 0; n < SUBJECTS; n++) {
        keep_a_result(n, LENGTH);
        OK(item_set(cache, n, LENGTH, 0));
    }
    serve_pages();
    serve_pages();
    ck_assert_uint_eq(items_count(cache, 0, SUBJECTS), SUBJECTS);
}

TEST(a_copy_can_be_counted_up)
{
    int64_t count;

    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_MISS, larder_get(cache, S("n"), value, LENGTH, &(size_t){0}));
    OK(larder_set(cache, S("n"), S("41"), 0));
    OK(larder_incr(cache, S("n"), 1, 0, &count));
    ck_assert_int_eq(count, 42);
}

/* A third of the cache is obsolete. Beside it are a few items that are read every ten turns. */
TEST(many_items_with_no_ttl_go_once_they_are_long_unused)
{
    start(MIB);
    items_set(cache, 0, capacity / 3, LENGTH, 0);
    for (int pass = 0; pass < 10; pass++) {
        scan_with_sets(600);
        ck_assert_uint_eq(items_get(cache, 0, SUBJECTS), SUBJECTS);
        if (pass == 4)
            ck_assert_uint_eq(items_count(cache, 0, capacity / 3), capacity / 3);
    }
    ck_assert_uint_lt(items_count(cache, SUBJECTS, capacity / 3), capacity / 12);
}

TEST(a_few_items_with_no_ttl_stay_for_good)
{
    start(MIB);
    items_set(cache, 0, capacity / 100, LENGTH, 0);
    scan_with_sets(8000);
    ck_assert_uint_eq(items_count(cache, 0, capacity / 100), capacity / 100);
}

TEST(items_with_no_ttl_leave_the_rest_a_share)
{
    uint64_t untimed = 0;

    start(4 * MIB);
    for (uint64_t n = 0; n < 20 * capacity; n++)
        OK(item_set(cache, n, LENGTH, n % 4 ? HOUR : 0));
    for (uint64_t n = 0; n < 20 * capacity; n += 4)
        untimed += items_count(cache, n, n + 1);
    ck_assert_uint_gt(untimed, capacity * 40 / 100);
    ck_assert_uint_lt(untimed, capacity * 75 / 100);
}

TEST(where_nothing_has_a_ttl_nothing_is_copied_for_it)
{
    start(4 * MIB);
    items_set(cache, 0, 4 * capacity, LENGTH, 0);
    /* A writer that changes lanes leaves a few items in a segment that is cleaned early. */
    ck_assert_uint_lt(stats_of(cache).moved_bytes, 4 * MIB / 20);
    ck_assert_uint_lt(items_count(cache, 0, 2 * capacity), capacity / 50);
}

static void lease_until_refused(struct larder *handle, unsigned number)
{
    const struct larder_lease_options options = {.lease_ms = HOUR};
    struct larder_item item;

    for (uint64_t n = UINT64_C(1000000) * (number + 1);
         larder_lease(handle, KEY(n), value, LENGTH, &options, &item) == LARDER_MISS;)
        n++;
}

TEST_EACH(a_dead_holders_leases_give_their_space_back, 3)
{
    const char *policies[] = {"adaptive", "volatile-lru", "noeviction"};
    struct larder_item item;

    cache = cache_new(MIB, policies[_i]);
    EXPECT(LARDER_MISS, larder_lease(cache, S("ours"), value, LENGTH, NULL, &item));
    worker_wait(worker_start(lease_until_refused, cache, 0));
    items_set(cache, 0, 2000, LENGTH, 0);
    ck_assert_uint_ge(items_count(cache, 0, 2000), 1500);
    OK(larder_put(cache, S("ours"), S("filled"),
                  &(struct larder_put_options){.when = LARDER_IF_LEASED, .token = item.token}));
    assert_sound(cache);
}
