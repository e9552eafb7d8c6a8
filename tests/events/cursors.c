/* Coming back, falling behind, and moving to a cache's replacement. */
#include <signal.h>

#include "listening.h"

TEST(a_subscriber_that_comes_back_gets_what_it_missed)
{
    struct larder *cache = ringed_cache(MIB, 64 * KIB);
    struct larder_subscription *first = subscriber(cache, 0);
    uint64_t start = larder_subscription_cursor(first);

    items_expire(cache, 0, 100);
    hear_expiry(first, KEY(0));

    struct larder_subscription *again = subscriber(cache, larder_subscription_cursor(first));
    for (uint64_t n = 1; n < 100; n++)
        hear_expiry(again, KEY(n));
    hear_nothing(again);
    hear_expiry(subscriber(cache, start), KEY(0));
    hear_expiry(subscriber(cache, LARDER_CURSOR_FIRST), KEY(0));
    hear_nothing(subscriber(cache, 0));
}

TEST(a_subscriber_that_was_lapped_is_told_how_many_it_lost)
{
    struct larder *cache = ringed_cache(4 * MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);

    items_expire(cache, 0, 5000);

    uint64_t lost = hear(subscription, LARDER_EVENT_LOST).lost;
    ck_assert_uint_le(lost, 5000 - 16 * KIB / 50);
    for (uint64_t n = lost; n < 5000; n++)
        hear_expiry(subscription, KEY(n));
    hear_nothing(subscription);
}

TEST(long_keys_lap_a_subscriber_sooner_and_are_counted_as_well)
{
    struct larder *cache = ringed_cache(4 * MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);
    unsigned char key[LARDER_KEY_MAX];

    for (uint64_t n = 0; n < 10; n++) {
        pattern_fill(key, sizeof key, n);
        OK(larder_set(cache, key, sizeof key, S("v"), 1));
        WAIT_UNTIL(larder_exists(cache, key, sizeof key) == LARDER_MISS);
    }
    ck_assert_uint_eq(hear(subscription, LARDER_EVENT_LOST).lost, 8);
    hear(subscription, LARDER_EVENT_EXPIRED);
    hear_expiry(subscription, key, sizeof key);
}

static struct larder *replace(uint64_t events_size)
{
    return cache_open("test", &(struct larder_options){.size = MIB,
                                                       .events_size = events_size,
                                                       .creation = LARDER_CREATE_REPLACE});
}

TEST(a_replaced_cache_resets_subscribers_and_their_cursors)
{
    struct larder *old = ringed_cache(MIB, 16 * KIB);
    struct larder_subscription *running = subscriber(old, 0);

    items_expire(old, 0, 3);
    uint64_t cursor = hear(running, LARDER_EVENT_EXPIRED).cursor;
    struct larder *new = replace(32 * KIB);
    items_expire(new, 10, 20);

    struct larder_subscription *both[] = {running, subscriber(new, cursor)};
    for (size_t i = 0; i < 2; i++) {
        hear(both[i], LARDER_EVENT_RESET);
        for (uint64_t n = 10; n < 20; n++)
            hear_expiry(both[i], KEY(n));
    }
    OK(item_set(new, 20, 8, 1));
    hear_expiry(running, KEY(20));
}

TEST(a_subscription_outlasts_a_missing_cache_or_ring)
{
    struct larder_event event;

    ringed_cache(MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache_open("test", NULL), 0);
    OK(larder_remove("test"));
    EXPECT(LARDER_NO_CACHE, larder_next_event(subscription, 0, &event));
    replace(0);
    EXPECT(LARDER_INVALID, larder_next_event(subscription, 0, &event));
    OK(item_set(replace(16 * KIB), 1, 8, 1));
    hear(subscription, LARDER_EVENT_RESET);
    hear_expiry(subscription, KEY(1));
}

TEST(a_cursor_from_the_future_is_a_reset)
{
    struct larder *cache = ringed_cache(MIB, 16 * KIB);

    hear(subscriber(cache, larder_subscription_cursor(subscriber(cache, 0)) + 1),
         LARDER_EVENT_RESET);
    hear(subscriber(cache, UINT64_MAX), LARDER_EVENT_RESET);
}

static void listen_for_ever(struct larder *cache, unsigned number)
{
    struct larder_subscription *subscription = subscriber(cache, LARDER_CURSOR_FIRST);
    struct larder_event event;

    (void)number;
    for (;;) {
        OK(larder_next_event(subscription, UINT64_MAX, &event));
        OK(larder_set(cache, S("heard"), S("yes"), 0));
    }
}

TEST(writers_go_on_past_a_stopped_subscriber_and_a_dead_one)
{
    struct larder *cache = ringed_cache(MIB, 16 * KIB);
    pid_t worker = worker_start(listen_for_ever, cache, 0);

    items_set(cache, 0, 1000, 8, 1);
    WAIT_UNTIL(larder_exists(cache, S("heard")) == LARDER_OK);
    REQUIRE(kill(worker, SIGSTOP) == 0);
    items_set(cache, 0, 50000, 100, 0);
    worker_kill(worker);
    items_set(cache, 0, 50000, 100, 0);
    assert_sound(cache);
}
