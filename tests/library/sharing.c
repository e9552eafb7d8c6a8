/* Processes and threads at work on the same keys. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

static void count_and_touch(struct larder *cache, unsigned number)
{
    for (int round = 0; round < 30000; round++) {
        OK(larder_incr(cache, S("n"), 1, 0, NULL));
        OK(larder_touch(cache, S("n"), number % 2 * 3600000));
    }
}

TEST(no_increment_is_lost_to_another_or_to_a_touch)
{
    struct larder *cache = cache_new(MIB, "noeviction");

    workers_run(6, count_and_touch, cache);
    ck_assert_str_eq(text_of(cache, "n"), "180000");
}

static void count_by_swapping(struct larder *cache, unsigned number)
{
    struct larder_item item;
    uint64_t count;

    (void)number;
    for (int done = 0; done < 10000;) {
        OK(larder_read_token(cache, S("n"), &count, sizeof count, &item));
        count++;
        done += larder_cas(cache, S("n"), &count, sizeof count, 0, item.token) == LARDER_OK;
    }
}

TEST(compare_and_swap_loses_no_update)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    uint64_t count = 0;

    OK(larder_set(cache, S("n"), &count, sizeof count, 0));
    workers_run(4, count_by_swapping, cache);
    OK(larder_get(cache, S("n"), &count, sizeof count, NULL));
    ck_assert_uint_eq(count, 40000);
}

/* A value starts with the seed of the rest, so a mixture of two shows. */
static void write_and_verify(struct larder *cache, unsigned number)
{
    static uint64_t value[16 * KIB];
    uint64_t seed = number;
    size_t length;

    for (int round = 0; round < 6000; round++) {
        length = 8 + draw(&seed) % (round % 8 ? 400 : sizeof value - 8);
        value[0] = draw(&seed);
        pattern_fill(value + 1, length - 8, value[0] + length);
        OK(larder_set(cache, KEY(draw(&seed) % 40), value, length, 0));
        if (larder_get(cache, KEY(draw(&seed) % 40), value, sizeof value, &length) == LARDER_OK)
            REQUIRE(pattern_matches(value + 1, length - 8, value[0] + length));
        if (number == 0 && round % 500 == 0)
            OK(larder_clear(cache));
    }
}

TEST_EACH(values_are_intact_while_others_write_evict_and_clear, 5)
{
    struct larder *cache = cache_new(MIB, larder_policy_name((size_t)_i));

    workers_run(6, write_and_verify, cache);
    ck_assert_uint_gt(stats_of(cache).hits, 5000);
    assert_sound(cache);
}

static void rewrite_the_largest(struct larder *cache, unsigned number)
{
    for ((void)number;;)
        OK(item_set(cache, 1, MIB, 0));
}

TEST_EACH(a_big_value_is_read_while_it_is_rewritten, 2)
{
    struct larder *cache = cache_new(4 * MIB, "noeviction");

    OK(item_set(cache, 1, MIB, 0));

    pid_t writer = worker_start(rewrite_the_largest, cache, 0);
    cache = cache_open("test", &(struct larder_options){.read_only = _i});
    while (stats_of(cache).writes < 200)
        REQUIRE(item_get(cache, 1));
    worker_kill(writer);
}

static int stop;

static void *count_until_stopped(void *cache)
{
    uintptr_t count = 0;

    for (; !__atomic_load_n(&stop, __ATOMIC_RELAXED); count++) {
        struct larder *other;

        OK(larder_incr(cache, S("n"), 1, 0, NULL));
        REQUIRE(*text_of(cache, "n") != '(');
        if (count % 64 == 0) {
            OK(larder_open("test", NULL, &other));
            larder_close(other);
        }
    }
    return (void *)count; /* NOLINT(performance-no-int-to-ptr) */
}

static void count_once(struct larder *cache, unsigned number)
{
    (void)number;
    OK(larder_incr(cache, S("n"), 1, 0, NULL));
    REQUIRE(*text_of(cache, "n") != '(');
}

TEST(a_threaded_process_may_fork_at_any_moment)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    pthread_t threads[3];
    uintptr_t total = 0;

    for (size_t i = 0; i < COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, count_until_stopped, cache), 0);
    for (; total < 40; total++)
        worker_wait(worker_start(count_once, cache, 0));
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *count;

        pthread_join(threads[i], &count);
        total += (uintptr_t)count;
    }
    ck_assert_uint_eq(stats_of(cache).hits, total);
    ck_assert_uint_eq(strtoull(text_of(cache, "n"), NULL, 10), total);
    ck_assert_uint_eq(stats_of(cache).recoveries, 0);
}

static void attach_and_write(struct larder *unused, unsigned number)
{
    struct larder *cache = cache_open("test", NULL);

    (void)unused;
    for (uint64_t seed = number;;)
        OK(item_set(cache, draw(&seed) % 4, draw(&seed) % (100 * KIB), 0));
}

TEST(as_much_fits_after_fifty_rounds_of_killed_workers)
{
    struct larder *cache = cache_new(2 * MIB, "noeviction");
    uint64_t first_day = items_fill(cache, 0, 200, 0);

    OK(larder_clear(cache));
    for (unsigned round = 0; round < 50; round++) {
        uint64_t writes = stats_of(cache).writes;
        pid_t workers[] = {worker_start(attach_and_write, NULL, 2 * round),
                           worker_start(attach_and_write, NULL, 2 * round + 1)};

        WAIT_UNTIL(stats_of(cache).writes > writes + 20);
        worker_kill(workers[0]);
        worker_kill(workers[1]);
    }
    ck_assert_uint_eq(items_get(cache, 0, 4), 4);
    OK(larder_del_prefix(cache, NULL, 0, NULL));
    ck_assert_uint_ge(items_fill(cache, 0, 200, 0), first_day - first_day / 100);
    ck_assert_uint_gt(stats_of(cache).recoveries, 0);
    assert_sound(cache);
}

static void wait_to_be_killed(struct larder *cache, unsigned number)
{
    OK(item_set(cache, number, 1, 0));
    for (;;)
        pause();
}

TEST(attached_processes_are_listed_until_they_die)
{
    struct larder *cache = cache_new(MIB, NULL);
    pid_t workers[20];
    int32_t pids[COUNT(workers)];
    size_t count;

    for (unsigned number = 0; number < COUNT(workers); number++)
        workers[number] = worker_start(wait_to_be_killed, cache, number);
    WAIT_UNTIL(stats_of(cache).items == COUNT(workers));
    for (size_t left = COUNT(workers); left > 0; worker_kill(workers[--left])) {
        OK(larder_attached(cache, pids, COUNT(pids), &count));
        ck_assert_uint_eq(count, left);
        ck_assert(memmem(pids, count * sizeof *pids, &workers[left - 1], sizeof *pids));
    }
    OK(larder_attached(cache_open("test", &(struct larder_options){.read_only = true}), pids, 1,
                       &count));
    ck_assert(count == 1 && pids[0] == getpid());
}

TEST(an_anonymous_cache_is_shared_with_children_and_found_by_process)
{
    struct larder *cache = cache_open(NULL, NULL);
    char name[32];

    workers_run(3, count_once, cache);
    ck_assert(info_of(cache).size == LARDER_SIZE_DEFAULT && !info_of(cache).path);
    ck_assert_str_eq(text_of(cache_open(NULL, &(struct larder_options){.size = MIB}), "n"),
                     "(miss)");

    snprintf(name, sizeof name, "pid:%d", getpid());
    ck_assert_str_eq(text_of(cache_open(name, NULL), "n"), "3");
    EXPECT(LARDER_INVALID, larder_remove(name));
    snprintf(name, sizeof name, "pid:%d:0", getpid());
    EXPECT(LARDER_NO_CACHE, larder_open(name, NULL, &cache));
}
