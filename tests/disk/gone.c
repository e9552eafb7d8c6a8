/* Nothing comes back: a value that has been deleted, overwritten, cleared or has expired. */
#include <errno.h>

#include "disk/tiered.h"

enum ending { DELETED, OVERWRITTEN, CLEARED, EXPIRED, ENDINGS };

static void end_it(struct larder *cache, enum ending ending)
{
    if (ending == DELETED) {
        OK(larder_del(cache, KEY(1)));
    } else if (ending == OVERWRITTEN) {
        OK(larder_set(cache, KEY(1), S("new"), 0));
    } else if (ending == CLEARED) {
        OK(larder_clear(cache));
    } else {
        OK(larder_touch(cache, KEY(1), 1));
        sleep_ms(3);
    }
}

static enum ending ending;

static void assert_ended(struct larder *cache, unsigned unused)
{
    (void)unused;
    ck_assert_str_eq(text_of(cache, item_key(1).text), ending == OVERWRITTEN ? "new" : "(miss)");
}

static void read_what_is_left(struct larder *cache, unsigned unused)
{
    char value[PAGE];
    size_t length = 0;

    (void)unused;
    EXPECT(ending == OVERWRITTEN ? LARDER_OK : LARDER_MISS,
           larder_get(cache, KEY(1), value, sizeof value, &length));
    ck_assert_uint_le(length, 3);
}

TEST_EACH(not_even_to_a_reader_whose_read_was_slow, ENDINGS)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");

    ending = (enum ending)_i;
    device_begin();
    OK(item_set(cache, 1, PAGE, 0));
    push_out(cache, KEY(1));
    device->reads.hangs = true;

    pid_t reader = worker_start(read_what_is_left, cache, 0);
    WAIT_UNTIL(device->reads.waiting);
    end_it(cache, ending);
    device->reads.hangs = false;
    worker_wait(reader);
    assert_ended(cache, 0);
    ck_assert_uint_eq(stats_of(cache).disk_errors, 0);
}

static void write_until_one_batch_is_out(struct larder *cache, unsigned unused)
{
    (void)unused;
    for (uint64_t n = 2; !device_own_writes; n++)
        OK(item_set(cache, n, PAGE, 0));
}

TEST_EACH(not_even_if_it_was_on_its_way_to_the_disk, ENDINGS)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");

    ending = (enum ending)_i;
    device_begin();
    device->writes.hangs = true;
    OK(item_set(cache, 1, PAGE, 0));

    pid_t writer = worker_start(write_until_one_batch_is_out, cache, 0);
    WAIT_UNTIL(device->writes.waiting);
    end_it(tiered_open((struct larder_options){.flags = LARDER_OPEN_NEVER_SPILL}), ending);
    device->writes.hangs = false;
    worker_wait(writer);
    assert_ended(cache, 0);
}

TEST(an_expired_value_is_not_served_from_the_disk_as_a_stale_one)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");
    const struct larder_lease_options options = {.stale_ms = HOUR_MS, .no_wait = true};
    struct larder_item item;
    char value[PAGE];

    OK(item_set(cache, 1, PAGE, 0));
    push_out(cache, KEY(1));
    end_it(cache, EXPIRED);

    struct larder *looker = cache_open("test", &(struct larder_options){.read_only = true});
    EXPECT(LARDER_MISS, larder_read_stale(looker, KEY(1), value, PAGE, UINT64_MAX, &item));
    EXPECT(LARDER_MISS, larder_read_stale(cache, KEY(1), value, PAGE, UINT64_MAX, &item));
    EXPECT(LARDER_MISS, larder_lease(cache, KEY(1), value, PAGE, &options, &item));
    EXPECT(LARDER_EXISTS, larder_lease(cache, KEY(1), value, PAGE, &options, &item));
    ck_assert(stats_of(cache).expirations == 1 && !stats_of(cache).evictions);
    assert_sound(cache);
}

TEST(a_subscriber_hears_a_spilled_key_expire)
{
    struct larder *cache = tiered_open((struct larder_options){
        .size = MIB, .disk_size = 8 * MIB, .policy = "clock", .events_size = 16 * KIB});
    struct larder_subscription *subscription;
    struct larder_event event;

    OK(larder_subscribe(cache, NULL, &subscription));
    OK(item_set(cache, 1, PAGE, 0));
    push_out(cache, KEY(1));
    OK(larder_touch(cache, KEY(1), 5));
    OK(larder_next_event(subscription, HOUR_MS, &event));
    ck_assert(event.kind == LARDER_EVENT_EXPIRED && memcmp(event.key, KEY(1)) == 0);
    larder_unsubscribe(subscription);
}

#define KEYS 1500

/* What each key should have, if it has anything: 0, or the seed of its pattern. */
static uint64_t versions[KEYS];

static size_t length_of(uint64_t version)
{
    return 500 + version % (version % 50 ? 5000 : 100000);
}

static void read_latest_or_nothing(struct larder *cache, uint64_t n, bool takes)
{
    static unsigned char value[101000];
    struct larder_item item;
    enum larder_status status =
        (takes ? larder_take : larder_read)(cache, KEY(n), value, sizeof value, &item);

    if (status != LARDER_MISS) {
        OK(status);
        REQUIRE(versions[n] && item.length == length_of(versions[n]) &&
                pattern_matches(value, item.length, versions[n]));
    }
    versions[n] *= !takes;
}

TEST_EACH(random_calls_on_a_flaky_disk_give_the_latest_value_or_none, 3)
{
    static const char *const policies[] = {"adaptive", "allkeys-lru", "volatile-lfu"};
    static unsigned char value[101000];
    struct larder *cache = tiered_new(MIB, 4 * MIB, policies[_i]);
    uint64_t seed = (uint64_t)_i;

    device_begin();
    device->reads = (struct direction){.error = EIO, .one_in = 50};
    device->garbles_one_in = 30;
    for (int step = 0; step < 8000; step++) {
        uint64_t n = draw(&seed) % KEYS, choice = draw(&seed) % 2000;

        if (choice < 900) {
            versions[n] = draw(&seed) | 1;
            pattern_fill(value, length_of(versions[n]), versions[n]);
            OK(larder_set(cache, KEY(n), value, length_of(versions[n]), HOUR_MS));
        } else if (choice < 1000) {
            larder_del(cache, KEY(n));
            versions[n] = 0;
        } else if (choice < 1100) {
            larder_touch(cache, KEY(n), HOUR_MS + n);
        } else if (choice == 1100 && step > 4000) {
            OK(larder_clear(cache));
            memset(versions, 0, sizeof versions);
        } else {
            read_latest_or_nothing(cache, n, choice < 1200);
        }
    }

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.disk_hits > 200 && stats.disk_errors > 0 && stats.disk_evictions > 0);
    assert_sound(cache);
}
