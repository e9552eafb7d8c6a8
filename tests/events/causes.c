/* What is an event, and what is not. */
#include <time.h>

#include "listening.h"

TEST(a_cache_without_a_ring_says_how_to_get_one)
{
    struct larder_subscription *subscription;

    EXPECT(LARDER_INVALID, larder_subscribe(cache_new(MIB, NULL), NULL, &subscription));
    SAYS("--events");
    ck_assert_ptr_null(subscription);
}

static uint64_t date_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

TEST(an_expiry_has_its_key_and_its_deadline)
{
    struct larder *cache = ringed_cache(MIB, 16 * KIB);
    struct larder_subscription *subscription;
    uint64_t before = date_ms();

    OK(larder_subscribe(cache, NULL, &subscription));
    OK(larder_set(cache, S("session"), S("v"), 30));
    sleep_ms(100);

    struct larder_event event = hear(subscription, LARDER_EVENT_EXPIRED);
    ck_assert_uint_eq(event.key_len, 7);
    ck_assert_mem_eq(event.key, "session", 7);
    ck_assert_int_eq(event.type, LARDER_STRING);
    ck_assert_uint_ge(event.time_ms, before + 29);
    ck_assert_uint_le(event.time_ms, date_ms() - 100 + 31);
    ck_assert_uint_lt(event.cursor, UINT64_C(1) << 53);
    ck_assert_uint_eq(stats_of(cache).expirations, 1);
    larder_unsubscribe(subscription);
}

TEST(whatever_meets_an_expired_key_reports_it_once)
{
    struct larder *cache = ringed_cache(MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);
    struct larder_item item;
    char value[8];

    items_set(cache, 0, 6, sizeof value, 1);
    sleep_ms(2);
    REQUIRE(!item_get(cache, 0));
    OK(item_set(cache, 1, 8, 0));
    EXPECT(LARDER_MISS, larder_del(cache, KEY(2)));
    EXPECT(LARDER_MISS, larder_touch(cache, KEY(3), HOUR_MS));
    OK(larder_incr(cache, KEY(4), 1, 0, NULL));
    EXPECT(LARDER_MISS, larder_lease(cache, KEY(5), value, sizeof value, NULL, &item));
    for (uint64_t n = 0; n < 6; n++)
        hear_expiry(subscription, KEY(n));
    hear_nothing(subscription);
}

TEST(deleting_overwriting_and_clearing_are_no_events)
{
    struct larder *cache = ringed_cache(MIB, 16 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);

    items_set(cache, 0, 3, 8, HOUR_MS);
    OK(larder_del(cache, KEY(0)));
    OK(item_set(cache, 1, 8, 0));
    items_set(cache, 3, 100, 8, 1);
    OK(larder_clear(cache));
    hear_nothing(subscription);

    OK(item_set(cache, 7, 8, 1));
    hear_expiry(subscription, KEY(7));
    hear_nothing(subscription);
}

TEST(a_lease_that_runs_out_is_no_event)
{
    struct larder *cache = ringed_cache(MIB, 256 * KIB);
    struct larder_subscription *subscription = subscriber(cache, 0);
    struct larder_lease_options options = {.lease_ms = 1};
    struct larder_event event;
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_lease(cache, S("leased"), NULL, 0, &options, &item));
    hear_nothing(subscription);

    /* There is no event when the cleaner drops the lease, either. */
    items_set(cache, 0, 3000, 1000, 0);
    while (larder_next_event(subscription, 0, &event) == LARDER_OK)
        REQUIRE(event.kind == LARDER_EVENT_EVICTED && item_of(&event) < 3000);
}

/* Includes values of several chunks, whose chunks must not be reported as items. */
TEST_EACH(the_evicted_are_exactly_the_keys_that_are_gone, 20)
{
    const char *policy = larder_policy_name((size_t)_i / 2);
    size_t length = _i % 2 ? 30000 : 300, count = 6 * MIB / length, heard = 0;
    struct larder *cache = cache_open(
        "test", &(struct larder_options){.size = 4 * MIB, .policy = policy, .events_size = MIB});
    struct larder_subscription *subscription = subscriber(cache, 0);
    bool *evicted = shared_memory(count);
    struct larder_event event;
    size_t stored = 0;

    while (stored < count && item_set(cache, stored, length, HOUR_MS) == LARDER_OK)
        stored++;
    OK(larder_set_policy(cache, "clock"));
    OK(larder_resize(cache, 3 * MIB));
    for (; larder_next_event(subscription, 0, &event) == LARDER_OK; heard++) {
        REQUIRE(event.kind == LARDER_EVENT_EVICTED && !evicted[item_of(&event)]);
        evicted[item_of(&event)] = true;
    }
    for (size_t n = 0; n < stored; n++)
        REQUIRE(evicted[n] == !items_count(cache, n, n + 1));
    ck_assert_uint_gt(heard, 0);
    ck_assert_uint_eq(heard, stats_of(cache).evictions);
}

TEST(keys_of_any_length_and_bytes_wrap_around_the_smallest_ring)
{
    static const size_t lengths[] = {0, 1, 7, LARDER_KEY_MAX, 333, LARDER_KEY_MAX - 1};
    struct larder *cache = ringed_cache(MIB, 1);
    struct larder_subscription *subscription = subscriber(cache, 0);
    unsigned char key[LARDER_KEY_MAX];

    for (size_t round = 0; round < 60; round++) {
        size_t length = lengths[round % COUNT(lengths)];

        pattern_fill(key, length, round);
        OK(larder_set(cache, key, length, S("v"), 1));
        hear_expiry(subscription, key, length);
    }
    assert_sound(cache);
}
