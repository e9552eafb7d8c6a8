/* Reading and replacing all of a key at once. */
#include <math.h>

#include "collections/members.h"

#define K cache, "key", 3
#define OPTIONS(...) (&(struct larder_import_options){__VA_ARGS__})

static struct larder_members got, copied;

TEST_EACH(a_copy_has_every_member_and_its_own_ttl, TYPES * 3)
{
    static const size_t counts[] = {3, 5000, 50}, lengths[] = {10, 10, 5000};
    struct larder *cache = cache_new(8 * MIB, NULL);
    struct larder_item item;

    members_fill(cache, "source", TYPE, counts[_i / TYPES], lengths[_i / TYPES]);
    OK(larder_peek_members(cache, S("source"), &got, NULL));
    OK(larder_set(K, S("old"), 0));
    ck_assert_int_eq(larder_import(K, TYPE, got.at, got.count, OPTIONS(.when = LARDER_IF_ABSENT)),
                     LARDER_EXISTS);
    OK(larder_import(K, TYPE, got.at, got.count, OPTIONS(.ttl_ms = HOUR, .note = 7)));
    OK(larder_peek_members(K, &copied, &item));
    ck_assert_uint_eq(copied.count, counts[_i / TYPES]);
    ck_assert_uint_eq(assert_consecutive(&copied, TYPE), 0);
    ck_assert(item.type == TYPE && item.length == copied.count && item.note == 7);
    ck_assert(item.ttl_ms > HOUR / 2 && item.footprint == item_of(cache, "key").footprint);
    ck_assert_uint_eq(stats_of(cache).hits, 0);
    assert_sound(cache);
}

TEST_EACH(the_last_of_a_repeated_name_wins, 2)
{
    struct larder *cache = cache_new(MIB, NULL);
    size_t names = _i ? 500 : 5;
    struct larder_member fields[1000];
    uint32_t numbers[1000], value;

    for (uint32_t i = 0; i < 2 * names; i++) {
        numbers[i] = i;
        fields[i] = (struct larder_member){&numbers[i % names], 4, &numbers[i], 4, 0, {0}};
    }
    OK(larder_import(K, LARDER_HASH, fields, 2 * names, NULL));
    ck_assert_uint_eq(item_of(cache, "key").length, names);
    for (uint32_t i = 0; i < names; i++) {
        OK(larder_hget(K, &i, sizeof i, &value, sizeof value, NULL));
        ck_assert_uint_eq(value, i + names);
    }
    assert_sound(cache);
}

TEST_EACH(a_collection_at_the_limit_fits, TYPES)
{
    struct larder *cache = cache_new(2 * MIB, NULL);
    uint64_t count = 0;

    while (members_add(cache, "key", TYPE, count, count + 10, 100) == LARDER_OK)
        count += 10;
    OK(larder_peek_members(K, &got, NULL));
    OK(larder_import(K, TYPE, got.at, got.count, NULL));
    ck_assert_uint_eq(item_of(cache, "key").length, count);
}

TEST_EACH(a_far_bigger_one_evicts_nothing, TYPES)
{
    struct larder *cache = cache_new(8 * MIB, NULL);
    struct larder *small = cache_open("small", &(struct larder_options){.size = MIB});

    members_fill(cache, "key", TYPE, 3000, 100);
    OK(larder_peek_members(K, &got, NULL));
    items_fill(small, 0, 100, 0);

    uint64_t evictions = stats_of(small).evictions;
    ck_assert_int_eq(larder_import(small, S("key"), TYPE, got.at, got.count, NULL), LARDER_TOO_BIG);
    ck_assert_uint_eq(stats_of(small).evictions, evictions);
}

TEST_EACH(removals_work_after_an_overdraft, 8)
{
    struct larder *cache = cache_new(2 * MIB, "noeviction");
    const struct larder_member value = {.bytes = "0123456789012345678901234567890123456789",
                                        .length = (size_t)_i * 5};

    members_fill(cache, "key", LARDER_SET, 2000, MEMBER_LEN);

    uint64_t ordinary = items_fill(cache, 0, value.length, 0), n = ordinary;
    while (larder_import(cache, KEY(n), LARDER_STRING, &value, 1, OPTIONS(.overdraw = true)) ==
           LARDER_OK)
        n++;
    ck_assert_uint_gt(n, ordinary + ordinary / 50);
    ck_assert_int_eq(item_set(cache, n, 100, 0), LARDER_FULL);
    for (uint64_t i = 0; i < 1000; i++)
        OK(members_remove(cache, "key", LARDER_SET, i, i + 1, MEMBER_LEN));
    for (uint64_t i = 0; i < n / 3; i++)
        OK(larder_del(cache, KEY(i)));
    OK(item_set(cache, n, 100, 0));
    assert_sound(cache);
}

TEST(bad_arguments_change_nothing)
{
    struct larder *cache = cache_new(MIB, NULL), *view;
    const struct larder_member nan = {.bytes = "", .score = NAN};

    ck_assert_int_eq(larder_peek_members(K, &got, NULL), LARDER_MISS);
    OK(larder_set(K, S("old"), 0));
    ck_assert_int_eq(larder_peek_members(K, &got, NULL), LARDER_WRONG_TYPE);
    ck_assert_int_eq(larder_import(K, LARDER_SET, NULL, 0, NULL), LARDER_INVALID);
    ck_assert_int_eq(larder_import(K, LARDER_STRING, NULL, 0, NULL), LARDER_INVALID);
    ck_assert_int_eq(larder_import(K, LARDER_ZSET, &nan, 1, NULL), LARDER_INVALID);
    ck_assert_int_eq(larder_import(K, LARDER_ZSET + 1, ONE("a"), NULL), LARDER_INVALID);
    ck_assert_int_eq(larder_import(K, LARDER_SET, ONE("a"), OPTIONS(.when = LARDER_IF_PRESENT)),
                     LARDER_INVALID);
    OK(larder_begin(K, &view));
    ck_assert_int_eq(larder_import(view, S("key"), LARDER_SET, ONE("a"), NULL), LARDER_INVALID);
    larder_close(view);
    ck_assert_str_eq(text_of(cache, "key"), "old");
}
