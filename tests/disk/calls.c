/*
 * A spilled key behaves as any other. Each call is made on one in memory and on one on the disk,
 * and must give the same results and leave the same item.
 */
#include "disk/tiered.h"

#define SUBJECT cache, S("key")
#define LONGEST (2 * PAGE)

struct result {
    enum larder_status status;
    uint64_t number;
    struct larder_item item;
    unsigned char bytes[LONGEST];
};

#define CALL(name) static enum larder_status name(struct larder *cache, struct result *to)
#define INTO to->bytes, sizeof to->bytes

#pragma GCC diagnostic ignored "-Wunused-parameter"

CALL(read_whole)
{
    return larder_read(SUBJECT, INTO, &to->item);
}

CALL(read_into_too_little)
{
    return larder_read(SUBJECT, to->bytes, PAGE - 1, &to->item);
}

CALL(read_uncounted)
{
    return larder_read_uncounted(SUBJECT, INTO, &to->item);
}

CALL(read_stale)
{
    return larder_read_stale(SUBJECT, INTO, UINT64_MAX, &to->item);
}

CALL(peek)
{
    return larder_peek(SUBJECT, INTO, &to->item);
}

CALL(read_the_middle)
{
    return larder_read_range(SUBJECT, 1234, to->bytes, 100, &to->number, &to->item);
}

CALL(read_the_end)
{
    return larder_read_range(SUBJECT, -7, INTO, &to->number, &to->item);
}

CALL(get_many)
{
    struct larder_entry entry = {S("key"), INTO, .status = LARDER_MISS};

    OK(larder_get_many(cache, &entry, 1));
    to->number = entry.value_len + entry.flags;
    return entry.status;
}

CALL(scan)
{
    return larder_scan(cache, &(uint64_t){0}, to->bytes, &to->number, &to->item);
}

CALL(add)
{
    return larder_add(SUBJECT, S("new"), 0);
}

CALL(replace_keeping_the_ttl)
{
    return larder_put(SUBJECT, S("new"),
                      &(struct larder_put_options){LARDER_IF_PRESENT, .keep_ttl = true});
}

CALL(compare_and_swap)
{
    OK(larder_read_token(SUBJECT, INTO, &to->item));
    return larder_cas(SUBJECT, S("new"), 0, to->item.token);
}

CALL(swap)
{
    bool found;

    OK(larder_swap(SUBJECT, S("new"), NULL, &(struct larder_buffer){INTO, .allocate = NULL},
                   &to->item, &found));
    return found ? LARDER_OK : LARDER_MISS;
}

CALL(append)
{
    return larder_append(SUBJECT, S("more"), &to->number);
}

CALL(take)
{
    return larder_take(SUBJECT, INTO, &to->item);
}

CALL(del)
{
    return larder_del(SUBJECT);
}

CALL(del_prefix)
{
    return larder_del_prefix(cache, S("k"), &to->number);
}

CALL(incr)
{
    return larder_incr(SUBJECT, 1, 0, NULL);
}

CALL(incr_float)
{
    return larder_incr_float(SUBJECT, 1, NULL, NULL);
}

CALL(touch)
{
    return larder_touch(SUBJECT, 5 * HOUR_MS);
}

CALL(persist)
{
    return larder_touch(SUBJECT, 0);
}

CALL(expire_if_it_would_not)
{
    return larder_expire(SUBJECT, 1, LARDER_EXPIRE_NX);
}

CALL(push)
{
    return larder_rpush(SUBJECT, &(struct larder_member){"x", .length = 1}, 1, NULL);
}

CALL(lease)
{
    return larder_lease(SUBJECT, INTO, NULL, &to->item);
}

/* A value that its reader cannot use is replaced by a lease, however often it is read. */
CALL(reject)
{
    struct larder_fetch_state state = {0};
    enum larder_status status;

    for (int round = 0;
         (status = larder_fetch_step(SUBJECT, INTO, NULL, &state, &to->item)) == LARDER_OK;
         round++) {
        REQUIRE(round < 2);
        larder_fetch_reject(&state);
    }
    OK(larder_fetch_store(SUBJECT, S("new"), NULL, &state));
    return status;
}

static enum larder_status read_and_append(void *arg, struct larder *view)
{
    OK(read_whole(view, arg));
    return append(view, arg);
}

CALL(transact)
{
    return larder_transact(SUBJECT, read_and_append, to);
}

CALL(transact_read_only)
{
    struct larder *viewer = cache_open("test", &(struct larder_options){.read_only = true}), *view;

    OK(larder_begin(viewer, S("key"), &view));
    OK(read_whole(view, to));

    enum larder_status status = larder_commit(view);
    larder_close(view);
    return status;
}

static enum larder_status (*const calls[])(struct larder *cache,
                                           struct result *to) = {read_whole,
                                                                 read_into_too_little,
                                                                 read_uncounted,
                                                                 read_stale,
                                                                 peek,
                                                                 read_the_middle,
                                                                 read_the_end,
                                                                 get_many,
                                                                 scan,
                                                                 add,
                                                                 replace_keeping_the_ttl,
                                                                 compare_and_swap,
                                                                 swap,
                                                                 append,
                                                                 take,
                                                                 del,
                                                                 del_prefix,
                                                                 incr,
                                                                 incr_float,
                                                                 touch,
                                                                 persist,
                                                                 expire_if_it_would_not,
                                                                 push,
                                                                 lease,
                                                                 reject,
                                                                 transact,
                                                                 transact_read_only};

static void assert_alike(const struct result *one, const struct result *other)
{
    const struct larder_item *a = &one->item, *b = &other->item;

    ck_assert_int_eq(one->status, other->status);
    ck_assert_uint_eq(one->number, other->number);
    ck_assert(a->type == b->type && a->flags == b->flags && a->length == b->length &&
              a->note == b->note && a->stale == b->stale);
    ck_assert_uint_eq((a->ttl_ms + HOUR_MS - 1) / HOUR_MS, (b->ttl_ms + HOUR_MS - 1) / HOUR_MS);
    ck_assert(one->status != LARDER_OK || memcmp(one->bytes, other->bytes, LONGEST) == 0);
}

TEST_EACH(each_call_does_the_same_on_a_spilled_key, COUNT(calls))
{
    static struct result results[2], left[2];
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");
    struct larder_stats stats[2];
    unsigned char value[PAGE];

    pattern_fill(value, sizeof value, 7);
    for (int spilled = 0; spilled < 2; spilled++) {
        OK(larder_put(SUBJECT, value, sizeof value,
                      &(struct larder_put_options){.flags = 300, .ttl_ms = HOUR_MS, .note = 77}));
        if (spilled)
            push_out(SUBJECT);

        struct larder_stats before = stats_of(cache);
        results[spilled].status = calls[_i](cache, &results[spilled]);
        stats[spilled] = stats_of(cache);
        stats[spilled].hits -= before.hits;
        stats[spilled].misses -= before.misses;
        stats[spilled].writes -= before.writes;
        left[spilled].status = peek(cache, &left[spilled]);
    }
    assert_alike(&results[0], &results[1]);
    assert_alike(&left[0], &left[1]);
    /* A rejected value has moved when it came back, so it is offered once more. */
    ck_assert_uint_eq(stats[0].hits + (calls[_i] == reject), stats[1].hits);
    ck_assert_uint_eq(stats[0].misses, stats[1].misses);
    ck_assert_uint_eq(stats[0].writes, stats[1].writes);
    ck_assert_uint_eq(stats[1].evictions, 0);
    assert_sound(cache);
}

TEST(a_token_outlasts_the_trip_to_the_disk_and_back)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");
    static struct result first, second;

    OK(item_set(cache, 1, PAGE, 0));
    OK(larder_read_token(cache, KEY(1), first.bytes, LONGEST, &first.item));
    push_out(cache, KEY(1));
    OK(larder_read_token(cache, KEY(1), second.bytes, LONGEST, &second.item));
    ck_assert_uint_eq(first.item.token, second.item.token);
    push_out(cache, KEY(1));
    OK(larder_cas(cache, KEY(1), S("new"), 0, first.item.token));
}

TEST(a_watched_key_has_not_changed_by_going_to_the_disk_and_back)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");
    uint64_t first, later;

    OK(item_set(cache, 1, PAGE, HOUR_MS));
    push_out(cache, KEY(1));
    OK(larder_watch(cache, KEY(1), &first));
    for (unsigned trip = 0; trip < 2; trip++) {
        ck_assert(is_on_disk(cache, KEY(1)) && items_get(cache, 1, 2) == 1);
        push_out(cache, KEY(1));
        OK(larder_watch(cache, KEY(1), &later));
        ck_assert_uint_eq(later, first);
    }
    OK(larder_append(cache, KEY(1), S("more"), NULL));
    OK(larder_watch(cache, KEY(1), &later));
    ck_assert_uint_ne(later, first);
}

TEST(a_value_that_changes_after_it_has_come_back_is_written_again)
{
    struct larder *cache = tiered_new(MIB, 32 * MIB, "clock");
    static struct result read;

    OK(item_set(cache, 1, PAGE, 0));
    push_out(cache, KEY(1));
    OK(larder_append(cache, KEY(1), S("more"), NULL));
    push_out(cache, KEY(1));
    OK(larder_read(cache, KEY(1), read.bytes, LONGEST, &read.item));
    ck_assert(read.item.length == PAGE + 4 && pattern_matches(read.bytes, PAGE, 1));
}

TEST(a_full_rate_limit_goes_on_counting_from_the_disk)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");
    struct larder_verdict verdict;

    for (int request = 0; request < 64; request++)
        OK(larder_rate_limit(SUBJECT, 64, HOUR_MS, 1, &verdict));
    push_out(SUBJECT);
    OK(larder_rate_limit(SUBJECT, 64, HOUR_MS, 1, &verdict));
    ck_assert(!verdict.allowed);
}

static unsigned announced;

static void announce(void)
{
    announced++;
}

TEST(the_sleeping_hook_runs_before_the_disk_is_used_and_only_then)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "clock");

    larder_before_sleeping(announce);
    OK(item_set(cache, 1, PAGE, 0));
    ck_assert(item_get(cache, 1) && !announced);
    push_out(cache, KEY(1));
    ck_assert(announced);
    announced = 0;
    OK(larder_exists(cache, KEY(1)));
    OK(larder_touch(cache, KEY(1), HOUR_MS));
    ck_assert(is_on_disk(cache, KEY(1)) && !announced);
    ck_assert(item_get(cache, 1) && announced);
}

TEST(a_value_that_protected_keys_leave_no_room_for_is_evicted_and_fails_no_swap)
{
    struct larder *cache = tiered_new(MIB, 8 * MIB, "volatile-lru");
    static unsigned char old[200 * KIB];
    bool found;

    OK(item_set(cache, 1, sizeof old, HOUR_MS));
    push_out(cache, KEY(1));
    items_set(cache, 1000, 1180, PAGE, 0);
    ck_assert(is_on_disk(cache, KEY(1)));
    OK(larder_swap(cache, KEY(1), S("new"), NULL,
                   &(struct larder_buffer){old, sizeof old, .allocate = NULL},
                   &(struct larder_item){0}, &found));
    ck_assert(!found && stats_of(cache).disk_evictions == 1);
    ck_assert_uint_eq(items_count(cache, 1000, 1180), 180);
}
