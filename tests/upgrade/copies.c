/* What a copy keeps, from either kind of source. */
#include <pthread.h>
#include <stdlib.h>

#include "support/workers.h"
#include "upgrade/copying.h"

static const struct copy keep_all = {0}, may_evict = {.may_evict = true};

static struct client source_new(enum source source, uint64_t size, const char *policy)
{
    return source_open(source, &(struct larder_options){.size = size, .policy = policy});
}

static void set_items(struct client client, uint64_t first, uint64_t end, uint64_t ttl_ms)
{
    char value[500];

    for (uint64_t n = first; n < end; n++) {
        pattern_fill(value, sizeof value, n);
        OK(CALL(client, set, KEY(n), value, sizeof value, ttl_ms));
    }
}

static void use_items(struct client client, uint64_t first, uint64_t end)
{
    char value[500];
    size_t length;

    for (int round = 0; round < 4; round++)
        for (uint64_t n = first; n < end; n++)
            OK(CALL(client, get, KEY(n), value, sizeof value, &length));
}

TEST_EACH(every_type_arrives_whatever_the_sizes_of_the_segments, SOURCES * 6)
{
    static const uint64_t sizes[][2] = {
        {8 * MIB, 8 * MIB}, {64 * MIB, 4 * MIB}, {4 * MIB, 64 * MIB}};
    const uint64_t *size = sizes[_i / SOURCES % 3];
    struct client from = source_open(
        _i % SOURCES,
        &(struct larder_options){.size = size[0], .compress_above = _i < SOURCES * 3 ? 0 : 64});
    struct larder *to = destination(size[1], NULL, 0);

    fill_with_everything(from);
    OK(copy_into(to, from, keep_all));
    assert_holds(to, inventory_of(from));
    ck_assert_uint_eq(stats_of(to).writes, 0);
}

TEST_EACH(copied_collections_go_on_working_while_the_log_turns_over, SOURCES)
{
    struct client from = source_new(_i, 8 * MIB, "volatile-lru");
    struct client to = {&this_release, destination(8 * MIB, "volatile-lru", 0)};
    struct larder_members popped = {0};

    for (enum larder_type type = LARDER_HASH; type <= LARDER_ZSET; type++) {
        OK(add_members(from, type, item_key(type).text, 0, 5000, 16));
        OK(add_members(from, type, item_key(type).text, 5000, 100, 600));
    }
    OK(copy_into(to.cache, from, keep_all));
    /* The cleaner moves nothing while it finds segments that are wholly dead. */
    for (uint64_t round = 0; round < 150 || !stats_of(to.cache).moved_bytes; round++) {
        for (int side = 0; side < 2; side++) {
            struct client client = side ? from : to;

            for (enum larder_type type = LARDER_HASH; type <= LARDER_ZSET; type++)
                OK(add_members(client, type, item_key(type).text, 4000 + 20 * round, 20,
                               round % 20 ? 16 : 600));
            OK(CALL(client, lpop, KEY(LARDER_LIST), round < 150 ? 35 : 20, &popped));
            client.calls->members_free(&popped);
        }
    }
    assert_holds(to.cache, inventory_of(from));
}

TEST_EACH(deadlines_and_tokens_arrive, SOURCES)
{
    struct client from = source_new(_i, MIB, NULL);
    struct larder *to = destination(MIB, NULL, 0);
    struct larder_item before, after, later;
    char value[8];

    OK(CALL(from, set, S("key"), S("old"), HOUR_MS));
    OK(CALL(from, read_token, S("key"), value, sizeof value, &before));
    sleep_ms(20);
    OK(copy_into(to, from, keep_all));
    OK(CALL(from, peek, S("key"), value, sizeof value, &before));
    OK(larder_read_token(to, S("key"), value, sizeof value, &after));
    OK(CALL(from, read_token, S("key"), value, sizeof value, &later));
    REQUIRE(before.ttl_ms >= after.ttl_ms && after.ttl_ms >= later.ttl_ms);
    OK(larder_cas(to, S("key"), S("new"), 0, later.token));
}

TEST_EACH(what_is_cleared_leased_or_expired_stays_behind, SOURCES)
{
    struct client from = source_new(_i, MIB, NULL);
    struct larder *to = destination(MIB, NULL, 16 * KIB);
    struct larder_subscription *events;
    struct larder_event event;
    struct larder_item item;

    set_items(from, 0, 100, 0);
    OK(CALL(from, clear));
    set_items(from, 100, 110, 0);
    EXPECT(LARDER_MISS, CALL(from, lease, S("leased"), NULL, 0, NULL, &item));
    OK(CALL(from, set, S("expired"), S("value"), 1));
    sleep_ms(3);

    OK(larder_subscribe(to, &(struct larder_subscribe_options){.passive = true}, &events));
    OK(copy_into(to, from, keep_all));
    REQUIRE(stats_of(to).items == 10 && items_get(to, 100, 110) == 10);
    ck_assert_uint_eq(stats_of(to).expirations, 1);
    OK(larder_next_event(events, 0, &event));
    REQUIRE(event.kind == LARDER_EVENT_EXPIRED && event.key_len == 7);
    EXPECT(LARDER_MISS, larder_next_event(events, 0, &event));
    larder_unsubscribe(events);
    EXPECT(LARDER_MISS, larder_lease(to, S("leased"), NULL, 0,
                                     &(struct larder_lease_options){.no_wait = true}, &item));
}

TEST_EACH(a_followed_cache_has_items_only_while_its_link_is_up, SOURCES)
{
    struct client from = source_new(_i, MIB, NULL);
    struct larder *up = destination(MIB, NULL, 0), *down = destination(MIB, NULL, 0);
    struct larder_ticket ticket;
    size_t length;

    OK(CALL(from, follow, &(struct larder_upstream){.bound_ms = HOUR_MS}));
    OK(CALL(from, link_renew, from.calls->link_clock()));
    EXPECT(LARDER_MISS, CALL(from, near_get, 0, S("key"), NULL, 0, &length, &ticket));
    OK(CALL(from, near_fill, S("key"), S("value"), -1, &ticket));
    OK(copy_into(up, from, keep_all));
    ck_assert_str_eq(text_of(up, "key"), "value");
    OK(CALL(from, link_lost));
    OK(copy_into(down, from, keep_all));
    ck_assert_uint_eq(stats_of(down).items, 0);
}

TEST_EACH(a_full_cache_fits_one_of_its_size_which_then_takes_writes, SOURCES *FILLER_COUNT * 2)
{
    bool evicts = _i >= SOURCES * FILLER_COUNT;
    const char *policy = evicts ? "adaptive" : "noeviction";
    struct client from = source_new(_i % SOURCES, 4 * MIB, policy);
    struct larder *to = destination(4 * MIB, policy, 0);

    fill_to_the_brim(from, _i / SOURCES % FILLER_COUNT);
    OK(copy_into(to, from, keep_all));
    assert_holds(to, inventory_of(from));
    if (!evicts)
        OK(larder_del_prefix(to, "", 0, NULL));
    items_set(to, 1000000, 1000000 + (evicts ? 20000 : 5000), 500, 0);
    assert_sound(to);
}

TEST_EACH(a_list_can_be_popped_though_the_copy_used_the_reserve, SOURCES)
{
    struct client from = source_new(_i, 4 * MIB, "noeviction");
    struct larder_members popped = {0};
    struct larder *to;

    OK(add_members(from, LARDER_LIST, "queue", 0, 5000, 20));
    fill_to_the_brim(from, FILLER_MEDIUM);
    for (uint64_t size = 3 * MIB + MIB / 2;; size += 16 * KIB) {
        to = client_open(&this_release, NULL,
                         &(struct larder_options){.size = size, .policy = "noeviction"})
                 .cache;
        if (copy_into(to, from, keep_all) == LARDER_OK)
            break;
        SAYS("do not fit");
        larder_close(to);
    }
    EXPECT(LARDER_FULL, item_set(to, 1000000, 500, 0));
    for (int i = 0; i < 500; i++)
        OK(larder_lpop(to, S("queue"), 10, &popped));
    larder_members_free(&popped);
    assert_sound(to);
    larder_close(to);
}

TEST_EACH(values_stay_compressed_after_compression_is_turned_off, SOURCES)
{
    struct client from =
        source_open(_i, &(struct larder_options){.size = MIB, .compress_above = 100});
    struct larder *to = destination(MIB, NULL, 0);
    static const char zeros[200000];

    for (uint64_t n = 0; n < 100; n++)
        OK(CALL(from, set, KEY(n), zeros, n % 2 ? sizeof zeros : 10000, 0));
    OK(copy_into(to, from, keep_all));
    assert_holds(to, inventory_of(from));
}

TEST_EACH(a_value_over_the_limit_of_the_new_size_arrives, SOURCES)
{
    struct client from = source_new(_i, 16 * MIB, NULL);
    struct larder *to = destination(2 * MIB, NULL, 0);

    OK(add_members(from, LARDER_LIST, "long", 0, 2, 600 * KIB));
    OK(copy_into(to, from, keep_all));
    assert_holds(to, inventory_of(from));
}

static const char *const heeding[] = {"adaptive", "clock", "allkeys-lru", "allkeys-lfu"};

TEST_EACH(the_oldest_cold_items_are_still_the_next_to_go, SOURCES *COUNT(heeding))
{
    const char *policy = heeding[_i / SOURCES];
    struct client from = source_new(_i % SOURCES, 4 * MIB, policy);
    struct larder *to = destination(4 * MIB, policy, 0);

    /* The log has turned over, so that its segments are not in order of age. */
    set_items(from, 100000, 110000, 0);
    OK(CALL(from, clear));
    set_items(from, 0, 5000, 0);
    use_items(from, 0, 200);
    OK(copy_into(to, from, keep_all));
    items_set(to, 5000, 8100, 500, 0);
    ck_assert_uint_eq(items_count(to, 0, 200), 200);
    ck_assert_uint_lt(items_count(to, 200, 700), 50);
    ck_assert_uint_eq(items_count(to, 4000, 5000), 1000);
}

TEST_EACH(a_much_smaller_cache_keeps_the_hot_and_the_new, SOURCES *COUNT(heeding))
{
    const char *policy = heeding[_i / SOURCES];
    struct client from = source_new(_i % SOURCES, 32 * MIB, policy);
    struct larder *to = destination(2 * MIB, policy, 0);

    set_items(from, 0, 40000, 0);
    use_items(from, 0, 1000);
    OK(copy_into(to, from, may_evict));
    ck_assert_uint_eq(items_get(to, 0, 1000), 1000);
    ck_assert_uint_eq(items_get(to, 39000, 40000), 1000);

    struct larder_stats stats = stats_of(to);
    ck_assert_uint_eq(stats.items + stats.evictions, 40000);
    ck_assert_uint_lt(stats.free_bytes, stats.size_bytes / 10);
    assert_sound(to);
}

TEST_EACH(the_default_policy_keeps_items_with_no_ttl_that_take_under_half, SOURCES)
{
    struct client from = source_new(_i, 8 * MIB, NULL);
    struct larder *to = destination(2 * MIB, NULL, 0);

    set_items(from, 0, 1000, 0);
    set_items(from, 1000, 10000, HOUR_MS);
    OK(copy_into(to, from, may_evict));
    ck_assert_uint_eq(items_get(to, 0, 1000), 1000);
    ck_assert_uint_eq(items_get(to, 9000, 10000), 1000);
}

TEST(a_result_that_can_be_computed_again_does_not_come_to_go_last)
{
    struct client from = client_open(&this_release, NULL, &(struct larder_options){.size = MIB});
    struct larder *to = destination(MIB, NULL, 0);

    for (uint64_t n = 0; n < 300; n++) {
        REQUIRE(!item_get(from.cache, n));
        set_items(from, n, n + 1, 0);
    }
    OK(copy_into(to, from, keep_all));
    ck_assert_uint_eq(items_count(to, 0, 300), 300);
    items_set(to, 1000, 10000, 500, HOUR_MS);
    ck_assert_uint_eq(items_count(to, 0, 300), 0);
}

TEST_EACH(a_smaller_cache_is_filled_whatever_the_items, SOURCES *FILLER_COUNT)
{
    struct client from = source_new(_i % SOURCES, 4 * MIB, NULL);
    struct larder *to = destination(2 * MIB, NULL, 0);
    struct larder_stats before;

    fill_to_the_brim(from, _i / SOURCES);
    OK(CALL(from, stats, &before));
    OK(copy_into(to, from, may_evict));

    struct larder_stats after = stats_of(to);
    ck_assert_uint_eq(after.items + after.evictions, before.items);
    ck_assert_uint_gt(after.payload_bytes, before.payload_bytes / 8);
    assert_sound(to);
}

/* These values repeat at a distance that a large cache's chunks span, and a small one's do not. */
static void set_repetitive(struct client client, uint64_t n, size_t length)
{
    const size_t period = 1536;
    char *value = malloc(length);

    REQUIRE(value);
    for (size_t at = 0; at < length; at += period)
        pattern_fill(value + at, period, n);
    OK(CALL(client, set, KEY(n), value, length, 0));
    free(value);
}

TEST_EACH(strings_that_take_more_space_in_a_smaller_cache_push_out_others, SOURCES)
{
    struct client from =
        source_open(_i, &(struct larder_options){.size = 32 * MIB, .compress_above = 64});
    struct larder *to = destination(MIB, NULL, 0);

    stay_on_one_cpu();
    for (uint64_t n = 0; n < 50; n++)
        set_repetitive(from, n, n == 40 ? 1536 * KIB : 60 * KIB);
    OK(copy_into(to, from, may_evict));

    struct larder_stats stats = stats_of(to);
    ck_assert_uint_gt(stats.cleanings, 0);
    ck_assert_uint_eq(stats.items + stats.evictions, 50);
    ck_assert_uint_eq(items_count(to, 45, 50), 5);
    assert_sound(to);
}

TEST_EACH(a_smaller_cache_loses_nothing_that_its_policy_protects, SOURCES)
{
    struct client from = source_new(_i, 8 * MIB, "volatile-ttl");
    struct larder *to = destination(2 * MIB, "volatile-ttl", 0);

    set_items(from, 0, 500, 10 * HOUR_MS);
    set_items(from, 500, 8000, HOUR_MS);
    set_items(from, 8000, 10000, 0);
    OK(copy_into(to, from, may_evict));
    ck_assert_uint_eq(items_get(to, 8000, 10000), 2000);
    ck_assert_uint_eq(items_get(to, 0, 500), 500);
    assert_sound(to);

    set_items(from, 10000, 12000, 0);
    EXPECT(LARDER_FULL, copy_into(destination(2 * MIB, "volatile-ttl", 0), from, may_evict));
    EXPECT(LARDER_FULL, copy_into(destination(2 * MIB, "noeviction", 0), from, may_evict));
    EXPECT(LARDER_FULL, copy_into(destination(2 * MIB, "adaptive", 0), from, keep_all));
}

static bool count_down(void *reports_left)
{
    return --*(int *)reports_left > 0;
}

TEST_EACH(one_huge_item_shows_progress_and_can_be_cancelled, SOURCES * 3)
{
    struct client from = source_new(_i % SOURCES, 32 * MIB, NULL);
    char *value = calloc(4, MIB);
    int left = 1000000;
    struct copy how = {.progress = count_down, .arg = &left};

    if (_i / SOURCES == 0)
        OK(CALL(from, set, S("key"), value, 4 * MIB, 0));
    else if (_i / SOURCES == 1)
        OK(add_members(from, LARDER_LIST, "key", 0, 1, 4 * MIB));
    else
        OK(add_members(from, LARDER_ZSET, "key", 0, 5000, 8));
    free(value);
    OK(copy_into(destination(8 * MIB, NULL, 0), from, how));

    int reports = 1000000 - left;
    ck_assert_int_ge(reports, 14);
    for (int at = 1; at < reports - 1; at += reports / 6) {
        left = at;
        EXPECT(LARDER_CHANGED, copy_into(destination(8 * MIB, NULL, 0), from, how));
        ck_assert_int_eq(left, 0);
    }
}

/* A sanitizer's frames are several times as large. */
#ifndef __SANITIZE_ADDRESS__
struct measured {
    struct client from;
    struct larder *to;
    struct copy how;
    const char *top; /* Of the stack, where the copy starts. */
};

static void *copy_in_thread(void *arg)
{
    struct measured *job = arg;

    job->top = __builtin_frame_address(0);
    OK(copy_into(job->to, job->from, job->how));
    return NULL;
}

TEST_EACH(a_copy_takes_at_most_40_kib_of_stack, SOURCES * 2)
{
    static _Alignas(4096) char stack[256 * KIB];
    bool evicts = _i >= SOURCES;
    struct measured job = {
        source_open(_i % SOURCES, &(struct larder_options){.size = 32 * MIB, .compress_above = 64}),
        destination(evicts ? MIB : 4 * MIB, NULL, 16 * KIB), evicts ? may_evict : keep_all, NULL};
    pthread_attr_t attributes;
    pthread_t thread;

    fill_with_everything(job.from);
    for (uint64_t n = 100; evicts && n < 150; n++)
        set_repetitive(job.from, n, 60 * KIB);
    memset(stack, '.', sizeof stack);
    REQUIRE(pthread_attr_init(&attributes) == 0 &&
            pthread_attr_setstack(&attributes, stack, sizeof stack) == 0);
    REQUIRE(pthread_create(&thread, &attributes, copy_in_thread, &job) == 0 &&
            pthread_join(thread, NULL) == 0);
    ck_assert_int_le(job.top - (stack + strspn(stack, ".")), 40 * KIB);
}
#endif
