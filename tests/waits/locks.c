/* Locks. */
#include <signal.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

#define NAME S("report")
#define FOR_EVER (&(struct larder_lock_options){.timeout_ms = UINT64_MAX})

static uint64_t take(struct larder *cache, uint64_t ttl_ms)
{
    uint64_t fence;

    OK(larder_lock(cache, NAME, &(struct larder_lock_options){.ttl_ms = ttl_ms}, &fence));
    return fence;
}

static uint64_t ttl_of(struct larder *cache)
{
    struct larder_holder holder;

    OK(larder_lock_holder(cache, NAME, &holder));
    return holder.ttl_ms;
}

TEST(a_lock_has_one_holder_and_is_no_key)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t fence = take(cache, 0), other, cursor = 0;
    struct larder_holder holder;
    char key[LARDER_KEY_MAX];

    EXPECT(LARDER_EXISTS, larder_lock(cache, NAME, NULL, &other));
    EXPECT(LARDER_MISS, larder_scan_with_leases(cache, &cursor, key, &(size_t){0}, NULL, NULL));
    ck_assert_uint_eq(stats_of(cache).items, 0);
    for (int byte = 0; byte < 256; byte++) {
        OK(larder_add(cache, &(char){(char)byte}, 1, S("value"), 0));
        OK(larder_del(cache, &(char){(char)byte}, 1));
    }
    OK(larder_set(cache, NAME, S("value"), 0));
    OK(larder_lock_holder(cache, NAME, &holder));
    ck_assert(holder.fence == fence && holder.own && holder.pid == getpid() && !holder.ttl_ms);
    EXPECT(LARDER_NOT_HELD, larder_unlock(cache, NAME, fence + 1));
    OK(larder_unlock(cache, NAME, fence));
    EXPECT(LARDER_NOT_HELD, larder_unlock(cache, NAME, fence));
    EXPECT(LARDER_MISS, larder_lock_holder(cache, NAME, &holder));
    ck_assert_uint_gt(take(cache, 0), fence);
    assert_sound(cache);
}

TEST_EACH(a_lock_survives_eviction_clearing_and_resizing, 3)
{
    static const char *const policies[] = {"adaptive", "allkeys-random", "volatile-ttl"};
    struct larder *cache = cache_new(4 * MIB, policies[_i]);
    uint64_t fence = take(cache, 0);

    for (uint64_t round = 0; round < 4; round++) {
        items_set(cache, round * 20000, round * 20000 + 20000, 500, 3600000);
        OK(larder_resize(cache, round % 2 ? 8 * MIB : MIB));
        OK(larder_clear(cache));
        EXPECT(LARDER_EXISTS, larder_lock(cache, NAME, NULL, &(uint64_t){0}));
        assert_sound(cache);
    }
    OK(larder_unlock(cache, NAME, fence));
}

TEST(a_lock_runs_out_unless_it_is_extended)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t fence = take(cache, 60000), next;

    OK(larder_extend_lock(cache, NAME, fence, 60000, true));
    ck_assert_uint_gt(ttl_of(cache), 100000);
    OK(larder_extend_lock(cache, NAME, fence, 0, false));
    OK(larder_extend_lock(cache, NAME, fence, 5, true));
    ck_assert_uint_eq(ttl_of(cache), 0);
    EXPECT(LARDER_EXISTS,
           larder_lock(cache, NAME, &(struct larder_lock_options){.timeout_ms = 20}, &next));
    OK(larder_extend_lock(cache, NAME, fence, 20, false));
    OK(larder_lock(cache, NAME, FOR_EVER, &next));
    ck_assert_uint_gt(next, fence);
    EXPECT(LARDER_NOT_HELD, larder_extend_lock(cache, NAME, fence, 1000, false));
    EXPECT(LARDER_NOT_HELD, larder_unlock(cache, NAME, fence));
    OK(larder_unlock(cache, NAME, next));
}

TEST_EACH(a_lost_lock_is_an_error_and_the_fence_goes_on_rising, 2)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t fence = 0;

    for (int i = 0; i < 10000; i++)
        OK(larder_unlock(cache, NAME, take(cache, 0)));
    fence = take(cache, 0);
    if (_i)
        OK(larder_remove("test"));
    else
        cache_open("test", &(struct larder_options){.creation = LARDER_CREATE_REPLACE});
    EXPECT(LARDER_NOT_HELD, larder_extend_lock(cache, NAME, fence, 1000, false));
    SAYS("removed");
    EXPECT(LARDER_NOT_HELD, larder_unlock(cache, NAME, fence));
    ck_assert_uint_gt(take(cache, 0), fence);
}

static uint64_t *shared;

static void release_parents(struct larder *cache, unsigned number)
{
    (void)number;
    EXPECT(LARDER_NOT_HELD, larder_unlock(cache, NAME, *shared));
}

TEST(a_forked_child_cannot_release_its_parents_lock)
{
    struct larder *cache = cache_new(MIB, NULL);

    shared = shared_memory(sizeof *shared);
    *shared = take(cache, 0);
    workers_run(1, release_parents, cache);
    OK(larder_unlock(cache, NAME, *shared));
}

static void hold(struct larder *cache, unsigned number)
{
    (void)number;
    *shared = take(cache, 0);
    pause();
}

TEST(a_lock_passes_on_when_its_holder_dies_but_not_when_it_stops)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t fence;

    shared = shared_memory(sizeof *shared);
    pid_t holder = worker_start(hold, cache, 0);
    WAIT_UNTIL(*(volatile uint64_t *)shared);
    kill(holder, SIGSTOP);
    EXPECT(LARDER_EXISTS,
           larder_lock(cache, NAME, &(struct larder_lock_options){.timeout_ms = 60}, &fence));
    worker_kill(holder);
    ck_assert_uint_gt(take(cache, 0), *shared);
}

static void count_under_lock(struct larder *cache, unsigned number)
{
    for (uint64_t i = 0, fence; i < 3000; i++) {
        OK(larder_lock(cache, NAME, FOR_EVER, &fence));

        uint64_t count = shared[0];
        REQUIRE(fence > shared[1]);
        shared[1] = fence;
        OK(item_set(cache, (uint64_t)number * 3000 + i, 1000, 0));
        if (i % 500 == 0)
            OK(larder_clear(cache));
        shared[0] = count + 1;
        OK(larder_unlock(cache, NAME, fence));
    }
}

TEST(workers_exclude_each_other_in_a_full_cache)
{
    struct larder *cache = cache_new(MIB, NULL);

    shared = shared_memory(2 * sizeof *shared);
    workers_run(6, count_under_lock, cache);
    ck_assert_uint_eq(shared[0], 18000);
    assert_sound(cache);
}

static void take_all(struct larder *cache, unsigned number)
{
    uint64_t fence;

    (void)number;
    *shared = 0;
    for (uint64_t n = 0; n < 20000; n++)
        *shared += larder_lock(cache, KEY(n), NULL, &fence) == LARDER_OK;
    SAYS("too many locks");
}

TEST(locks_take_at_most_a_sixteenth_and_dead_holders_give_theirs_back)
{
    struct larder *cache = cache_new(MIB, NULL);

    items_set(cache, 0, 20000, 200, 0);

    uint64_t before = stats_of(cache).items;
    shared = shared_memory(sizeof *shared);
    for (int round = 0; round < 2; round++) {
        workers_run(1, take_all, cache);
        ck_assert_uint_gt(*shared, 1500);
    }
    items_set(cache, 20000, 40000, 200, 0);
    ck_assert_uint_ge(stats_of(cache).items, before * 89 / 100);
    take(cache, 0);
}

TEST(locks_work_in_a_cache_that_is_full_and_evicts_nothing)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    uint64_t fence = take(cache, 0);

    items_fill(cache, 0, 20, 0);
    for (int i = 0; i < 5000; i++)
        OK(larder_extend_lock(cache, NAME, fence, 60000, false));
    OK(larder_unlock(cache, NAME, fence));
    for (uint64_t n = 0; n < 5000; n++) {
        OK(larder_lock(cache, KEY(n), NULL, &fence));
        OK(larder_unlock(cache, KEY(n), fence));
    }
    OK(larder_lock(cache, NAME, NULL, NULL));
    assert_sound(cache);
}
