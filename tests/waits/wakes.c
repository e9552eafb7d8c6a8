/* Each change that a waiter waits for wakes it, and no other write raises the futex. */
#include "api/handle.h"
#include "support/cache.h"
#include "support/workers.h"
#include "waits/waits.h"

static const struct larder_member job = {.bytes = "job", .length = 3};

/* Would larder_sleep() return at once? */
static bool woken(struct larder *cache, const struct larder_wait *wait)
{
    return (uint32_t)waits_of(cache->arena)->sequence != wait->internal.sequence;
}

TEST(writers_wake_no_one_while_nobody_waits)
{
    struct larder *cache =
        cache_open("test", &(struct larder_options){.size = MIB, .events_size = 64 * KIB});
    struct larder_members popped = {0};
    struct larder_item item;
    uint64_t fence;

    items_set(cache, 0, 20000, 200, 1);
    OK(larder_lock(cache, S("lock"), &(struct larder_lock_options){.timeout_ms = 1000}, &fence));
    EXPECT(LARDER_EXISTS, larder_lock(cache, S("lock"), NULL, &(uint64_t){0}));
    OK(larder_unlock(cache, S("lock"), fence));
    EXPECT(LARDER_MISS, larder_bpop(cache, &job, 1, NULL, NULL, &popped));
    OK(larder_rpush(cache, S("job"), &job, 1, NULL));
    EXPECT(LARDER_MISS, larder_lease(cache, S("page"), NULL, 0, NULL, &item));
    OK(larder_release(cache, S("page"), item.token));
    OK(larder_clear(cache));
    ck_assert_uint_eq(waits_of(cache->arena)->sequence, 0);
}

TEST_EACH(a_release_or_a_new_lifetime_wakes_a_locks_waiter, 2)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_wait wait = {0};
    uint64_t fence;

    OK(larder_lock(cache, S("lock"), NULL, &fence));
    EXPECT(LARDER_EXISTS,
           larder_lock(cache, S("lock"), &(struct larder_lock_options){.wait = &wait}, &fence));
    ck_assert(!woken(cache, &wait) && wait.pause_us > 0);
    OK(_i ? larder_unlock(cache, S("lock"), fence)
          : larder_extend_lock(cache, S("lock"), fence, 1, false));
    ck_assert(woken(cache, &wait));
}

TEST_EACH(a_new_queue_wakes_a_pop, 2)
{
    struct larder *cache = cache_new(MIB, NULL);
    const struct larder_member keys[] = {{.bytes = "other", .length = 5}, job};
    struct larder_members popped = {0};
    struct larder_wait wait = {0};
    struct larder_pop_options options = {_i ? LARDER_POP_MIN : LARDER_POP_LEFT, .wait = &wait};

    EXPECT(LARDER_MISS, larder_bpop(cache, keys, 2, &options, NULL, &popped));
    ck_assert(!woken(cache, &wait));
    OK(_i ? larder_zadd(cache, S("job"), &job, 1, 0, NULL)
          : larder_rpush(cache, S("job"), &job, 1, NULL));
    ck_assert(woken(cache, &wait));
}

TEST(one_sleep_serves_keys_that_are_awaited_later)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_wait wait = {0}, other = {0};

    OK(larder_await_keys(cache, NULL, 0, &wait));
    OK(larder_await_keys(cache, &job, 1, &other));
    ck_assert(!woken(cache, &wait) && wait.internal.classes == UINT32_MAX);
    OK(larder_rpush(cache, S("job"), &job, 1, NULL));
    ck_assert(woken(cache, &wait));
}

TEST_EACH(whatever_ends_a_lease_wakes_its_waiter, 4)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_fetch_state holder = {0}, waiter = {0};
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_fetch_step(cache, S("page"), NULL, 0, NULL, &holder, &item));
    EXPECT(LARDER_EXISTS, larder_lease(cache, S("page"), NULL, 0,
                                       &(struct larder_lease_options){.timeout_ms = 5}, &item));
    EXPECT(LARDER_EXISTS, larder_fetch_step(cache, S("page"), NULL, 0, NULL, &waiter, &item));
    ck_assert(!woken(cache, &waiter.wait));
    if (_i == 0)
        OK(larder_fetch_store(cache, S("page"), S("text"), NULL, &holder));
    else if (_i == 1)
        larder_fetch_fail(cache, S("page"), &holder);
    else
        OK(_i == 2 ? larder_set(cache, S("page"), S("text"), 0) : larder_clear(cache));
    ck_assert(woken(cache, &waiter.wait));
}

TEST_EACH(an_eviction_or_a_very_short_lifetime_wakes_a_subscriber, 3)
{
    struct larder *cache =
        cache_open("test", &(struct larder_options){.size = MIB, .events_size = 64 * KIB});
    struct larder_subscription *subscription;
    struct larder_wait wait = {0};
    struct larder_event event;

    OK(larder_subscribe(cache, NULL, &subscription));
    EXPECT(LARDER_MISS, larder_event_step(subscription, &wait, &event));
    OK(item_set(cache, 0, 10, 3600000));
    ck_assert(!woken(cache, &wait));
    waits_of(cache->arena)->horizon += 100 * SECOND;
    if (_i == 0)
        items_fill(cache, 1, 200, 0);
    else
        OK(item_set(cache, 1, _i == 1 ? 10 : 5000, 1));
    ck_assert(woken(cache, &wait));
    OK(larder_next_event(subscription, UINT64_MAX, &event));
    larder_unsubscribe(subscription);
}

static void sleep_until_pushed(struct larder *cache, unsigned number)
{
    struct larder_members popped = {0};
    struct larder_pop_options options = {.timeout_ms = UINT64_MAX};

    (void)number;
    OK(larder_bpop(cache, &job, 1, &options, NULL, &popped));
    larder_members_free(&popped);
}

TEST(a_waiter_follows_the_name_to_a_new_cache)
{
    struct larder *cache = cache_new(MIB, NULL);
    pid_t waiter = worker_start(sleep_until_pushed, cache, 0);

    sleep_ms(20);
    OK(larder_remove("test"));
    OK(larder_rpush(cache, S("job"), &job, 1, NULL));
    worker_wait(waiter);
}
