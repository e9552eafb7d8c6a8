/* The link's rules, with the test as the follower. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

#define LONG_MS 20000 /* Longer than any test, and shorter than the machine has been up. */

static const struct larder_upstream everything = {.name = "test", .bound_ms = LONG_MS};

static void renew(struct larder *cache)
{
    OK(larder_link_renew(cache, larder_link_clock()));
}

static struct larder *followed(const struct larder_upstream *upstream)
{
    struct larder *cache = cache_new(4 * MIB, NULL);

    OK(larder_follow(cache, upstream));
    renew(cache);
    return cache;
}

static struct larder_link link_of(struct larder *cache)
{
    struct larder_link link;

    OK(larder_link(cache, &link));
    return link;
}

/* Lets the heartbeat run out, before any reader notices the lapse. */
static void lapse(struct larder *cache)
{
    WAIT_UNTIL(larder_link_renew(cache, larder_link_clock() - LONG_MS * UINT64_C(1000) + 20000) ==
               LARDER_OK);
    WAIT_UNTIL(link_of(cache).state == LARDER_LINK_DOWN);
}

static struct larder_ticket miss(struct larder *cache, const char *key)
{
    struct larder_ticket ticket;
    char value[16];

    EXPECT(LARDER_MISS, larder_near_get(cache, 0, S(key), value, sizeof value, NULL, &ticket));
    return ticket;
}

static void read_through(struct larder *cache, const char *key, const char *value)
{
    struct larder_ticket ticket = miss(cache, key);

    OK(larder_near_fill(cache, S(key), S(value), -1, &ticket));
}

TEST(a_filled_key_is_served_until_it_is_invalidated)
{
    struct larder *cache = followed(&everything);
    struct larder_ticket ticket;
    char value[8];
    size_t length;

    read_through(cache, "k", "value");
    EXPECT(LARDER_SHORT_BUFFER, larder_near_get(cache, 0, S("k"), value, 4, &length, &ticket));
    ck_assert_uint_eq(length, 5);
    OK(larder_near_get(cache, 0, S("k"), value, sizeof value, &length, &ticket));
    ck_assert_mem_eq(value, "value", 5);
    OK(larder_invalidate(cache, S("k")));
    OK(larder_invalidate(cache, S("absent")));
    ck_assert(miss(cache, "k").token);

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.hits == 1 && stats.misses == 2 && stats.invalidations == 2);
    ck_assert(stats.followed == 1 && stats.link_up == 1 && stats.link_starts == 1);
}

TEST(an_ordinary_cache_gives_no_copy_and_loses_nothing)
{
    struct larder *cache = cache_new(MIB, NULL);

    OK(larder_set(cache, S("k"), S("local"), 0));
    ck_assert(!miss(cache, "k").token && !miss(cache, "absent").token);
    OK(larder_invalidate(cache, S("k")));
    EXPECT(LARDER_MISS, larder_unfollow(cache));
    EXPECT(LARDER_CHANGED, larder_link_renew(cache, larder_link_clock()));
    EXPECT(LARDER_CHANGED, larder_link_lost(cache));
    ck_assert_str_eq(text_of(cache, "k"), "local");
    ck_assert(link_of(cache).state == LARDER_LINK_NONE && !stats_of(cache).followed);
}

TEST(only_followed_keys_get_a_ticket)
{
    struct larder_upstream upstream = {
        .bound_ms = LONG_MS, .prefix_count = 2, .prefixes = {"user:", "page"}};
    struct larder *cache = followed(&upstream);
    char long_key[LARDER_KEY_MAX + 1] = "page";
    struct larder_ticket ticket;

    ck_assert(miss(cache, "user:1").token && miss(cache, "page").token);
    ck_assert(!miss(cache, "user").token && !miss(cache, "").token && !miss(cache, "xpage").token);
    EXPECT(LARDER_MISS, larder_near_get(cache, 1, S("user:2"), NULL, 0, NULL, &ticket));
    ck_assert(!ticket.token);
    EXPECT(LARDER_CHANGED, larder_near_fill(cache, S("user:2"), S("v"), -1, &ticket));
    EXPECT(LARDER_MISS, larder_near_get(cache, 0, long_key, sizeof long_key, 0, 0, 0, &ticket));
    ck_assert(!ticket.token);
    OK(larder_invalidate(cache, long_key, sizeof long_key));
}

TEST(a_second_reader_neither_waits_nor_fills)
{
    struct larder *cache = followed(&everything);
    uint64_t start = now_ms();
    struct larder_ticket first = miss(cache, "k"), second = miss(cache, "k");

    ck_assert(first.token && (!second.token || now_ms() - start >= 999));
}

TEST(a_fill_with_nothing_to_cache_ends_the_ticket)
{
    struct larder *cache = followed(&everything);
    struct larder_ticket ticket = miss(cache, "k");
    static char big[2 * MIB];

    EXPECT(LARDER_MISS, larder_near_fill(cache, S("k"), NULL, 0, -1, &ticket));
    ticket = miss(cache, "k");
    EXPECT(LARDER_MISS, larder_near_fill(cache, S("k"), S("v"), -2, &ticket));
    ticket = miss(cache, "k");
    EXPECT(LARDER_MISS, larder_near_fill(cache, S("k"), S("v"), 0, &ticket));
    ticket = miss(cache, "k");
    EXPECT(LARDER_TOO_BIG, larder_near_fill(cache, S("k"), big, sizeof big, -1, &ticket));
    ck_assert(miss(cache, "k").token);
}

TEST(a_lifetime_counts_from_the_ticket)
{
    struct larder *cache = followed(&everything);
    struct larder_ticket late = miss(cache, "late"), timed = miss(cache, "timed"),
                         far = miss(cache, "far");
    uint64_t left;

    sleep_ms(50);
    EXPECT(LARDER_MISS, larder_near_fill(cache, S("late"), S("v"), 40, &late));
    OK(larder_near_fill(cache, S("timed"), S("v"), 600000, &timed));
    OK(larder_ttl(cache, S("timed"), &left));
    ck_assert(left > 0 && left <= 600000 - 50);
    OK(larder_near_fill(cache, S("far"), S("v"), INT64_MAX, &far));
    ck_assert_str_eq(text_of(cache, "far"), "v");
}

static void by_invalidation(struct larder *cache)
{
    OK(larder_invalidate(cache, S("k")));
}

static void by_clear(struct larder *cache)
{
    OK(larder_clear(cache));
}

static void by_lapse(struct larder *cache)
{
    lapse(cache);
    renew(cache);
}

static void by_loss(struct larder *cache)
{
    OK(larder_link_lost(cache));
    renew(cache);
}

static void by_following_anew(struct larder *cache)
{
    OK(larder_follow(cache, &everything));
    renew(cache);
}

static void by_replacement(struct larder *cache)
{
    cache_open("test", &(struct larder_options){.size = MIB, .creation = LARDER_CREATE_REPLACE});
    EXPECT(LARDER_CHANGED, larder_link_renew(cache, larder_link_clock()));
    ck_assert(!miss(cache, "k").token);
    by_following_anew(cache);
}

static void by_ending(struct larder *cache)
{
    OK(larder_unfollow(cache));
    ck_assert(link_of(cache).state == LARDER_LINK_NONE);
}

static void (*const voidings[])(struct larder *) = {
    by_invalidation, by_clear, by_lapse, by_loss, by_following_anew, by_replacement, by_ending};

TEST_EACH(an_old_value_never_lands, COUNT(voidings))
{
    struct larder *cache = followed(&everything);
    struct larder_ticket ticket = miss(cache, "k");

    voidings[_i](cache);
    miss(cache, "k");
    EXPECT(LARDER_CHANGED, larder_near_fill(cache, S("k"), S("old"), -1, &ticket));
    ck_assert_str_eq(text_of(cache, "k"), "(miss)");
}

TEST_EACH(an_old_copy_is_never_served, COUNT(voidings))
{
    struct larder *cache = followed(&everything);

    read_through(cache, "k", "old");
    voidings[_i](cache);
    ck_assert_str_eq(text_of(cache, "k"), "(miss)");
    assert_sound(cache);
}

TEST_EACH(every_read_misses_once_the_heartbeat_lapses, 2)
{
    struct larder *cache = followed(&everything);
    struct larder *reader = cache_open("test", &(struct larder_options){.read_only = _i});
    char buf[LARDER_KEY_MAX];
    struct larder_entry entry = {S("k"), .value = buf, .value_size = sizeof buf};
    struct larder_item item;
    uint64_t cursor = 0;

    read_through(cache, "k", "v");
    items_set(cache, 0, 2, 200 * KIB, 0);
    ck_assert(item_get(reader, 0));
    ck_assert_str_eq(text_of(reader, "k"), "v");
    lapse(cache);

    ck_assert_str_eq(text_of(reader, "k"), "(miss)");
    ck_assert(!item_get(reader, 0) && !miss(reader, "k").token && !stats_of(reader).link_up);
    EXPECT(LARDER_MISS, larder_peek(reader, S("k"), NULL, 0, &item));
    EXPECT(LARDER_MISS, larder_exists(reader, S("k")));
    EXPECT(LARDER_MISS, larder_scan(reader, &cursor, buf, &entry.value_len, NULL));
    OK(larder_get_many(reader, &entry, 1));
    EXPECT(LARDER_MISS, entry.status);
    EXPECT(LARDER_MISS, larder_touch(cache, S("k"), 1000));
    EXPECT(LARDER_MISS, larder_take(cache, KEY(1), buf, sizeof buf, NULL));
    assert_sound(cache);
}

static uint64_t members(struct larder *cache)
{
    uint64_t hash, list, set, zset;

    OK(larder_hlen(cache, S("hash"), &hash));
    OK(larder_llen(cache, S("list"), &list));
    OK(larder_scard(cache, S("set"), &set));
    OK(larder_zcard(cache, S("zset"), &zset));
    return hash + list + set + zset;
}

TEST(collections_go_with_the_heartbeat_too)
{
    struct larder *cache = followed(&everything);

    for (uint64_t n = 0; n < 500; n++) {
        struct item_key name = item_key(n);
        const struct larder_member member = {.bytes = name.text, ITEM_KEY_LEN, S("v")};

        OK(larder_hset(cache, S("hash"), &member, 1, NULL));
        OK(larder_lpush(cache, S("list"), &member, 1, NULL));
        OK(larder_sadd(cache, S("set"), &member, 1, NULL));
        OK(larder_zadd(cache, S("zset"), &member, 1, 0, NULL));
    }
    ck_assert_uint_eq(members(cache), 2000);
    lapse(cache);
    ck_assert_uint_eq(members(cache), 0);
    OK(larder_hsetnx(cache, S("hash"), KEY(0), S("v")));
    assert_sound(cache);
    renew(cache);
    ck_assert_uint_eq(members(cache), 0);
}

TEST(what_is_stored_while_the_link_is_down_is_never_served)
{
    struct larder *cache = followed(&everything);

    lapse(cache);
    OK(larder_set(cache, S("k"), S("v"), 0));
    ck_assert_str_eq(text_of(cache, "k"), "(miss)");
    OK(larder_clear(cache));
    OK(larder_set(cache, S("k"), S("v"), 0));
    ck_assert_str_eq(text_of(cache, "k"), "(miss)");
    renew(cache);
    ck_assert_str_eq(text_of(cache, "k"), "(miss)");
}

TEST(a_timely_renewal_keeps_the_contents_and_a_late_one_vouches_for_nothing)
{
    struct larder *cache = followed(&everything);
    uint64_t now = larder_link_clock();

    read_through(cache, "k", "v");
    renew(cache);
    ck_assert_str_eq(text_of(cache, "k"), "v");
    EXPECT(LARDER_INVALID, larder_link_renew(cache, UINT64_MAX));
    OK(larder_follow(cache, &(struct larder_upstream){.bound_ms = 20}));
    sleep_ms(21);
    EXPECT(LARDER_MISS, larder_link_renew(cache, now));
    ck_assert(link_of(cache).state == LARDER_LINK_DOWN);
}

static void follow_and_stop(struct larder *cache, unsigned number)
{
    (void)number;
    OK(larder_follow(cache, &everything));
    renew(cache);
    raise(SIGSTOP);
}

TEST(only_a_dead_follower_is_replaced)
{
    struct larder *cache = cache_new(MIB, NULL);
    pid_t first = worker_start(follow_and_stop, cache, 0);

    ck_assert_int_eq(waitpid(first, NULL, WUNTRACED), first);
    read_through(cache, "k", "v");
    ck_assert_int_eq(link_of(cache).follower, first);
    EXPECT(LARDER_EXISTS, larder_follow(cache, &everything));
    SAYS("only one follower");
    EXPECT(LARDER_EXISTS, larder_unfollow(cache));
    EXPECT(LARDER_CHANGED, larder_link_renew(cache, larder_link_clock()));
    ck_assert_str_eq(text_of(cache, "k"), "v");

    worker_kill(first);
    ck_assert_int_eq(link_of(cache).follower, 0);
    by_following_anew(cache);
    ck_assert_int_eq(link_of(cache).follower, getpid());
    ck_assert_str_eq(text_of(cache, "k"), "(miss)");
}

TEST(bad_upstreams_are_refused)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder *reader = cache_open("test", &(struct larder_options){.read_only = true});
    struct larder_upstream upstream = {.prefix_count = 1};

    memset(upstream.prefixes[0], 'x', sizeof upstream.prefixes[0]);
    EXPECT(LARDER_INVALID, larder_follow(cache, &upstream));
    EXPECT(LARDER_INVALID, larder_follow(cache, &(struct larder_upstream){.prefix_count = 33}));
    EXPECT(LARDER_INVALID, larder_follow(cache, &(struct larder_upstream){.bound_ms = 19}));
    EXPECT(LARDER_READ_ONLY, larder_follow(reader, &everything));
    EXPECT(LARDER_READ_ONLY, larder_invalidate(reader, S("k")));
    ck_assert(link_of(cache).state == LARDER_LINK_NONE);

    OK(larder_follow(cache, &(struct larder_upstream){0}));
    ck_assert_uint_eq(link_of(reader).upstream.bound_ms, LARDER_BOUND_MS);
}
