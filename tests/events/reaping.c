/* A subscriber removes keys as they expire. The benchmark measures how promptly. */
#include "listening.h"

/* Hears items first to end - 1 expire, once each, and nothing else. */
static void hear_each_once(struct larder_subscription *subscription, uint64_t first, uint64_t end)
{
    bool *heard = shared_memory(end - first);

    for (uint64_t left = end - first; left > 0; left--) {
        struct larder_event event = hear(subscription, LARDER_EVENT_EXPIRED);
        uint64_t n = item_of(&event);

        REQUIRE(n >= first && n < end && !heard[n - first]);
        heard[n - first] = true;
    }
    hear_nothing(subscription);
}

TEST(a_few_short_lifetimes_among_many_long_ones)
{
    struct larder *cache = ringed_cache(16 * MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);
    uint64_t seed = 1;

    for (uint64_t n = 0; n < 500; n++) {
        items_set(cache, 1000 + n * 100, 1100 + n * 100, 20, HOUR_MS);
        OK(item_set(cache, n, 20, 1 + draw(&seed) % 300));
    }
    hear_each_once(subscription, 0, 500);
    ck_assert_uint_eq(stats_of(cache).items, 50000);
    ck_assert_uint_eq(stats_of(cache).hits + stats_of(cache).misses, 0);
}

/* There are more deadlines in a segment than a subscriber keeps, and more than the ring holds. */
TEST_EACH(many_expiries_do_not_lap_the_subscriber_that_reaps_them, 2)
{
    struct larder *cache = ringed_cache(16 * MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);
    uint64_t seed = 2;

    for (uint64_t n = 0; n < 100000; n++)
        OK(item_set(cache, n, 8, _i ? 1 + draw(&seed) % 500 : 1));
    hear_each_once(subscription, 0, 100000);
    ck_assert_uint_eq(stats_of(cache).items, 0);
    assert_sound(cache);
}

TEST(keys_that_are_due_together_come_in_the_order_of_their_deadlines)
{
    struct larder *cache = ringed_cache(4 * MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);

    for (uint64_t n = 0; n < 200; n++)
        OK(item_set(cache, n, 1000, 1));
    sleep_ms(2);
    for (uint64_t n = 0; n < 200; n++)
        hear_expiry(subscription, KEY(n));
}

TEST(a_new_lifetime_is_the_one_that_counts)
{
    struct larder *cache = ringed_cache(MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);

    OK(item_set(cache, 0, 8, HOUR_MS));
    hear_nothing(subscription);
    OK(larder_touch(cache, KEY(0), 1));
    hear_expiry(subscription, KEY(0));

    /* If this process is held up, the key may expire before it is touched. */
    OK(item_set(cache, 1, 8, 20));
    if (larder_touch(cache, KEY(1), HOUR_MS) == LARDER_MISS)
        hear_expiry(subscription, KEY(1));
    hear_nothing(subscription);
}

TEST(deadlines_are_followed_while_segments_are_cleaned_and_added)
{
    struct larder *cache = cache_open(
        "test",
        &(struct larder_options){.size = MIB, .policy = "noeviction", .events_size = 64 * KIB});
    struct larder_subscription *subscription = subscriber(cache, 0);
    bool heard[600] = {0};
    struct larder_event event;
    uint64_t seed = 3;

    for (uint64_t set = 0, left = COUNT(heard); left > 0;) {
        if (set == COUNT(heard) / 2)
            OK(larder_resize(cache, 4 * MIB));
        if (set < COUNT(heard)) {
            OK(item_set(cache, set++, 100, 1 + draw(&seed) % 200));
            items_set(cache, 1000, 1040, 500, 0);
        }
        for (; larder_next_event(subscription, set == COUNT(heard), &event) == LARDER_OK; left--) {
            REQUIRE(event.kind == LARDER_EVENT_EXPIRED && !heard[item_of(&event)]);
            heard[item_of(&event)] = true;
        }
    }
    ck_assert_uint_gt(stats_of(cache).cleanings, 100);
}

TEST(a_passive_or_read_only_subscriber_hears_but_removes_nothing)
{
    struct larder *cache = ringed_cache(MIB, 16 * KIB);
    struct larder *looker = cache_open("test", &(struct larder_options){.read_only = true});
    struct larder_subscription *both[] = {passive_subscriber(cache, 0), subscriber(looker, 0)};

    OK(item_set(cache, 0, 8, 1));
    for (size_t i = 0; i < 2; i++)
        hear_nothing(both[i]);
    ck_assert_uint_eq(stats_of(cache).expirations, 0);
    hear_expiry(subscriber(cache, 0), KEY(0));
    for (size_t i = 0; i < 2; i++)
        hear_expiry(both[i], KEY(0));
}

#define RACED 20000

/* The last worker writes and reads the keys, while the others reap them. */
static void race_for_keys(struct larder *cache, unsigned number)
{
    if (number == 3) {
        for (uint64_t n = 0; n < RACED; n++) {
            OK(item_set(cache, n, 8, 1 + n % 3));
            item_get(cache, n / 2);
        }
        return;
    }

    struct larder_subscription *subscription = subscriber(cache, LARDER_CURSOR_FIRST);
    bool *heard = shared_memory(RACED);
    struct larder_event event;
    uint64_t count = 0, lost = 0;
    do {
        while (larder_next_event(subscription, 20, &event) == LARDER_OK) {
            lost += event.lost;
            if (event.kind == LARDER_EVENT_LOST)
                continue;
            REQUIRE(event.kind == LARDER_EVENT_EXPIRED && !heard[item_of(&event)]);
            heard[item_of(&event)] = true;
            count++;
        }
    } while (count + lost < RACED);
}

TEST(rivals_for_one_key_make_one_event_which_all_hear)
{
    struct larder *cache = ringed_cache(16 * MIB, 4 * MIB);

    workers_run(4, race_for_keys, cache);
    hear_each_once(passive_subscriber(cache, LARDER_CURSOR_FIRST), 0, RACED);
    ck_assert_uint_eq(stats_of(cache).expirations, RACED);
}
