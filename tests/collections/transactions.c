/* Transactions. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "collections/members.h"
#include "support/workers.h"

#define THE_KEY S("key")

static struct larder *begin(struct larder *cache)
{
    struct larder *view;

    OK(larder_begin(cache, THE_KEY, &view));
    return view;
}

/* ---- Against the same calls on a plain cache ---- */

static char bytes[40000];

static enum larder_status random_step(struct larder *cache, enum larder_type type, uint64_t seed,
                                      size_t length)
{
    uint64_t choice = draw(&seed) % 100, first = draw(&seed) % 600;
    uint64_t end = first + 1 + draw(&seed) % 40, size = draw(&seed) % sizeof bytes >> first % 12;

    if (choice < 2)
        return larder_del(cache, THE_KEY);
    if (choice < 8)
        return larder_touch(cache, THE_KEY, first % 2 * HOUR);
    if (type == LARDER_STRING ? choice < 30 : choice == 8)
        return first % 3 ? larder_set(cache, THE_KEY, bytes + first, size / 2, 0)
                         : larder_set(cache, THE_KEY, S("7"), HOUR);
    if (type == LARDER_STRING)
        return choice < 60 ? larder_append(cache, THE_KEY, bytes, size / 4, NULL)
                           : larder_incr(cache, THE_KEY, (int64_t)first, 0, NULL);
    return (choice < 70 ? members_add : members_remove)(cache, "key", type, first, end, length);
}

/* Sums the members' digests, weighted by position where the type has an order. */
static uint64_t digest_of(struct larder *cache)
{
    static char value[MIB];
    struct larder_item item = item_of(cache, "key");
    struct larder_members members = {0};
    uint64_t sum = item.length * 31 + (uint64_t)item.type * 2 + (item.ttl_ms > 0);

    if (item.type == LARDER_STRING && item.length) {
        OK(larder_get(cache, THE_KEY, value, sizeof value, NULL));
        for (size_t i = 0; i < item.length; i++)
            sum = sum * 33 + (unsigned char)value[i];
    } else if (item.length) {
        OK(members_read(cache, "key", item.type, &members));
    }
    for (size_t i = 0; i < members.count; i++) {
        uint64_t seed = member_number(&members.at[i]) + members.at[i].length * 1000;

        sum += draw(&seed) * (item.type == LARDER_LIST || item.type == LARDER_ZSET ? i + 1 : 1);
    }
    larder_members_free(&members);
    return sum;
}

TEST_EACH(steps_do_what_the_same_calls_do_outside, 15)
{
    static const size_t lengths[] = {MEMBER_LEN, 140, 500};
    struct larder_options options = {
        .size = 16 * MIB, .policy = "volatile-lru", .compress_above = _i >= 10 ? 100 : 0};
    struct larder *cache = cache_open("test", &options), *plain = cache_open("plain", &options);
    enum larder_type type = (enum larder_type)(_i % 5);
    uint64_t seed = (uint64_t)_i;

    pattern_fill(bytes, sizeof bytes / 4, seed);
    for (int round = 0; round < 120; round++) {
        struct larder *view = begin(cache);
        uint64_t before = digest_of(cache);
        bool commits = draw(&seed) % 4;

        for (uint64_t steps = draw(&seed) % 12; steps > 0; steps--) {
            uint64_t step = draw(&seed);
            enum larder_status status = random_step(view, type, step, lengths[_i / 5]);

            if (commits)
                EXPECT(status, random_step(plain, type, step, lengths[_i / 5]));
        }
        REQUIRE(digest_of(cache) == before);
        REQUIRE(!commits || digest_of(view) == digest_of(plain));
        OK(commits ? larder_commit(view) : larder_rollback(view));
        larder_close(view);
        REQUIRE(digest_of(cache) == digest_of(plain));
        if (item_of(plain, "key").type != type && draw(&seed) % 2)
            EXPECT(larder_del(plain, THE_KEY), larder_del(cache, THE_KEY));
    }
    assert_sound(cache);
    larder_del(cache, THE_KEY);
    ck_assert_uint_eq(stats_of(cache).payload_bytes, 0);
}

/* ---- One thing at a time ---- */

TEST(other_keys_and_the_whole_cache_are_refused)
{
    struct larder *cache = cache_new(MIB, NULL), *view = begin(cache), *inner;
    struct larder_item item;
    uint64_t fence;

    EXPECT(LARDER_INVALID, larder_set(view, S("other"), S("value"), 0));
    SAYS("one key");
    EXPECT(LARDER_INVALID, larder_get(view, S("other"), NULL, 0, NULL));
    EXPECT(LARDER_INVALID, larder_sadd(view, S("other"), ONE("a"), NULL));
    EXPECT(LARDER_INVALID, larder_clear(view));
    EXPECT(LARDER_INVALID, larder_del_prefix(view, S("k"), NULL));
    EXPECT(LARDER_INVALID, larder_stats(view, &(struct larder_stats){0}));
    EXPECT(LARDER_INVALID, larder_resize(view, 2 * MIB));
    EXPECT(LARDER_INVALID, larder_lock(view, THE_KEY, NULL, &fence));
    EXPECT(LARDER_INVALID, larder_lease(view, THE_KEY, NULL, 0, NULL, &item));
    EXPECT(LARDER_INVALID, larder_begin(view, THE_KEY, &inner));
    EXPECT(LARDER_INVALID, larder_commit(cache));
    larder_prefetch(view, THE_KEY);
    OK(larder_set_many(view, &(struct larder_entry){THE_KEY, "v", 1, 0, 0, 0, 0, {0}}, 1));
    OK(larder_read_token(view, THE_KEY, bytes, sizeof bytes, &item));
    OK(larder_cas(view, THE_KEY, S("value"), 0, item.token));
    OK(larder_commit(view));
    EXPECT(LARDER_INVALID, larder_del(view, THE_KEY));
    larder_close(view);
    ck_assert_uint_eq(stats_of(cache).items, 1);
    ck_assert_str_eq(text_of(cache, "key"), "value");
}

TEST_EACH(any_change_of_the_key_is_a_conflict, 6)
{
    struct larder *cache = cache_new(MIB, NULL);
    int64_t count;

    for (int i = 0; i < 3; i++)
        OK(larder_incr(cache, THE_KEY, 1, 0, NULL));

    struct larder *view = begin(cache);
    OK(larder_incr(view, THE_KEY, 10, 0, NULL));
    OK(_i == 0   ? larder_incr(cache, THE_KEY, 1, 0, NULL)
       : _i == 1 ? larder_set(cache, THE_KEY, S("4"), 0)
       : _i == 2 ? larder_touch(cache, THE_KEY, HOUR)
       : _i == 3 ? larder_del(cache, THE_KEY)
       : _i == 4 ? larder_clear(cache)
                 : larder_remove("test"));
    EXPECT(LARDER_CONFLICT, larder_commit(view));
    OK(larder_incr(view, THE_KEY, 10, 0, &count));
    OK(larder_commit(view));
    larder_close(view);
    ck_assert_int_eq(count, _i < 2 ? 14 : _i == 2 ? 13 : 10);
    ck_assert_int_eq(strtol(text_of(cache, "key"), NULL, 10), count);
}

TEST(the_cleaner_causes_no_conflict_and_a_replaced_value_does)
{
    struct larder *cache = cache_new(2 * MIB, "volatile-lru");
    struct larder_members members = {0};

    members_fill(cache, "key", LARDER_HASH, 3000, MEMBER_LEN);

    struct larder *view = begin(cache), *late = begin(cache);
    OK(members_add(view, "key", LARDER_HASH, 3000, 3500, MEMBER_LEN));
    for (uint64_t n = 0; n < 40000; n++)
        OK(item_set(cache, n % 3000, 200, 0));
    OK(larder_commit(view));
    for (uint64_t n = 0; n < 40000; n++)
        OK(item_set(cache, n % 3000, 200, 0));
    EXPECT(LARDER_CONFLICT, members_read(late, "key", LARDER_HASH, &members));
    EXPECT(LARDER_CONFLICT, larder_rollback(late));
    OK(members_read(late, "key", LARDER_HASH, &members));
    ck_assert_uint_eq(members.count, 3500);
    larder_members_free(&members);
    larder_close(view);
    larder_close(late);
    assert_sound(cache);
}

TEST_EACH(a_commit_that_is_refused_changes_nothing, 2)
{
    struct larder *cache = cache_new(2 * MIB, "noeviction");

    members_fill(cache, "key", LARDER_SET, 1000, MEMBER_LEN);
    if (_i)
        items_fill(cache, 0, 200, 0);

    struct larder *view = begin(cache);
    OK(larder_del(view, THE_KEY));
    for (uint64_t n = 0; n < (_i ? 10000U : 40000U); n += 1000)
        OK(members_add(view, "key", LARDER_LIST, n, n + 1000, MEMBER_LEN + 5));
    EXPECT(_i ? LARDER_FULL : LARDER_TOO_BIG, larder_commit(view));
    larder_close(view);
    ck_assert_uint_eq(item_of(cache, "key").length, 1000);
    assert_sound(cache);
}

TEST(a_delete_cancels_a_lease)
{
    struct larder *cache = cache_new(MIB, NULL), *view = begin(cache);
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_lease(cache, THE_KEY, NULL, 0, NULL, &item));
    EXPECT(LARDER_MISS, larder_del(view, THE_KEY));
    OK(larder_commit(view));
    larder_close(view);
    EXPECT(LARDER_CHANGED, larder_release(cache, THE_KEY, item.token));
}

static enum larder_status write_past_the_view(void *cache, struct larder *view)
{
    static uint64_t count;

    count++;
    OK(larder_set(cache, THE_KEY, &count, sizeof count, 0));
    return larder_set(view, THE_KEY, S("never"), 0);
}

TEST(steps_that_write_their_key_through_the_cache_end_in_an_error)
{
    struct larder *cache = cache_new(MIB, NULL);

    EXPECT(LARDER_BUSY, larder_transact(cache, THE_KEY, write_past_the_view, cache));
    SAYS("view");
}

/* ---- Among workers ---- */

static enum larder_status transfer(void *seed, struct larder *view)
{
    char from = (char)(draw(seed) % 100), to = (char)(draw(seed) % 100);
    enum larder_status status = larder_hincrby(view, THE_KEY, &from, 1, -5, NULL);

    if (status == LARDER_OK)
        status = larder_hincrby(view, THE_KEY, &to, 1, 4, NULL);
    return status == LARDER_OK ? larder_hincrby(view, THE_KEY, S("fees"), 1, NULL) : status;
}

static int64_t total_of(struct larder *cache)
{
    struct larder_members fields = {0};
    int64_t total = 0;

    OK(larder_hgetall(cache, THE_KEY, &fields));
    for (size_t i = 0; i < fields.count; i++)
        total += strtol(fields.at[i].value, NULL, 10);
    larder_members_free(&fields);
    return total;
}

static void transfer_often(struct larder *cache, unsigned number)
{
    for (uint64_t i = 0, seed = number; i < 2000; i++) {
        OK(larder_transact(cache, THE_KEY, transfer, &seed));
        OK(item_set(cache, (uint64_t)number * 2000 + i, 500, HOUR));
        REQUIRE(i % 16 || total_of(cache) == 0);
    }
}

TEST(workers_lose_no_transaction_and_see_none_half_done)
{
    struct larder *cache = cache_new(MIB, "volatile-lru");
    int64_t fees;

    workers_run(5, transfer_often, cache);
    OK(larder_hincrby(cache, THE_KEY, S("fees"), 0, &fees));
    ck_assert_int_eq(fees, 10000);
    assert_sound(cache);
}

static enum larder_status count_once(struct larder *cache, bool in_hash, int64_t *count)
{
    return in_hash ? larder_hincrby(cache, THE_KEY, S("count"), 1, count)
                   : larder_incr(cache, THE_KEY, 1, 0, count);
}

static void count_for_ever(struct larder *cache, unsigned in_hash)
{
    for (;;)
        OK(count_once(cache, in_hash, NULL));
}

static enum larder_status count_slowly(void *in_hash, struct larder *view)
{
    enum larder_status status = count_once(view, in_hash, NULL);

    sleep_ms(80);
    return status == LARDER_OK ? larder_touch(view, THE_KEY, HOUR) : status;
}

TEST_EACH(a_slow_transaction_is_not_starved_by_quick_writers, 2)
{
    struct larder *cache = cache_new(MIB, NULL);
    pid_t rival = worker_start(count_for_ever, cache, (unsigned)_i);

    WAIT_UNTIL(larder_exists(cache, THE_KEY) == LARDER_OK);
    OK(larder_transact(cache, THE_KEY, count_slowly, _i ? cache : NULL));
    worker_kill(rival);
    ck_assert_uint_gt(item_of(cache, "key").ttl_ms, 0);
}

static enum larder_status die_halfway(void *arg, struct larder *view)
{
    (void)arg;
    OK(larder_hincrby(view, THE_KEY, S("visits"), 1, NULL));
    _exit(0);
}

static void visit_and_die(struct larder *cache, unsigned number)
{
    (void)number;
    larder_transact(cache, THE_KEY, die_halfway, NULL);
}

TEST(a_death_between_steps_leaves_nothing)
{
    struct larder *cache = cache_new(MIB, NULL);

    workers_run(1, visit_and_die, cache);
    EXPECT(LARDER_MISS, larder_exists(cache, THE_KEY));
    ck_assert_uint_eq(stats_of(cache).recoveries, 0);
}
