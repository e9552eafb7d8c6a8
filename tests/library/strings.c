/* What each call on a string does, and refuses. */
#include <stdlib.h>

#include "support/cache.h"

TEST(odd_keys_are_distinct_and_an_empty_value_is_a_hit)
{
    struct larder *cache = cache_new(MIB, NULL);
    static char long_key[LARDER_KEY_MAX + 1];
    size_t length = 1;
    char byte;

    OK(larder_set(cache, NULL, 0, "e", 1, 0));
    OK(larder_set(cache, "\0", 1, "1", 1, 0));
    OK(larder_set(cache, "\0\0", 2, "2", 1, 0));
    for (int i = 0; i < 2; i++) {
        char last = "ab"[i];

        long_key[LARDER_KEY_MAX - 1] = last;
        OK(larder_set(cache, long_key, LARDER_KEY_MAX, &last, 1, 0));
    }
    OK(larder_set(cache, S("empty"), NULL, 0, 0));
    ck_assert_uint_eq(stats_of(cache).items, 6);

    ck_assert_str_eq(text_of(cache, ""), "e");
    OK(larder_get(cache, "\0", 1, &byte, 1, NULL));
    ck_assert_int_eq(byte, '1');
    long_key[LARDER_KEY_MAX - 1] = 'a';
    OK(larder_get(cache, long_key, LARDER_KEY_MAX, &byte, 1, NULL));
    ck_assert_int_eq(byte, 'a');
    OK(larder_get(cache, S("empty"), NULL, 0, &length));
    ck_assert_uint_eq(length, 0);

    EXPECT(LARDER_TOO_BIG, larder_set(cache, long_key, sizeof long_key, "", 0, 0));
    SAYS("4097 bytes is over the limit of 4096");
    EXPECT(LARDER_TOO_BIG, larder_get(cache, long_key, sizeof long_key, &byte, 1, NULL));
    ck_assert_uint_eq(stats_of(cache).refused_too_big, 1);
}

TEST(a_key_is_not_confused_with_a_chunk_id)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_item item;

    /* Tokens and chunk ids come from one counter. */
    OK(larder_set(cache, S("k"), "", 0, 0));
    OK(larder_read_token(cache, S("k"), NULL, 0, &item));
    OK(item_set(cache, 1, 100 * KIB, 0));
    for (uint64_t name = item.token; name < item.token + 65536; name += 256) {
        EXPECT(LARDER_MISS, larder_del(cache, &name, sizeof name));
        OK(larder_add(cache, &name, sizeof name, "x", 1, 0));
    }
    ck_assert(item_get(cache, 1));
    assert_sound(cache);
}

TEST_EACH(values_of_every_size_come_back_intact, 3)
{
    struct larder *cache = cache_new(MIB << 3 * _i, NULL);
    size_t most = info_of(cache).value_max;

    ck_assert_uint_eq(most, (MIB << 3 * _i) / 4);
    for (size_t length = 0; length < most; length += 1 + length / 3) {
        OK(item_set(cache, length, length, 0));
        ck_assert(item_get(cache, length));
    }
    OK(item_set(cache, most, most, 0));
    ck_assert(item_get(cache, most));
    assert_sound(cache);
}

TEST(a_get_leaves_the_rest_of_the_buffer_as_it_was)
{
    struct larder *cache = cache_new(MIB, NULL);

    for (size_t length = 0; length < 300; length++) {
        OK(item_set(cache, length, length, length % 2 * 60000));
        for (size_t buffer_size = length; buffer_size < length + 40; buffer_size++) {
            char *buffer = memset(malloc(buffer_size + !buffer_size), '#', buffer_size);

            OK(larder_get(cache, KEY(length), buffer, buffer_size, NULL));
            REQUIRE(pattern_matches(buffer, length, length));
            for (size_t i = length; i < buffer_size; i++)
                REQUIRE(buffer[i] == '#');
            free(buffer);
        }
    }
}

TEST(a_value_past_the_limit_changes_nothing)
{
    struct larder *cache = cache_new(MIB, NULL);

    items_set(cache, 0, 20000, 100, 0);

    struct larder_stats before = stats_of(cache);
    EXPECT(LARDER_TOO_BIG, item_set(cache, 19999, MIB / 4 + 1, 0));
    SAYS("262145 bytes is over the limit of 262144, a quarter of the cache");
    EXPECT(LARDER_TOO_BIG, larder_append(cache, KEY(19999), "", SIZE_MAX, NULL));
    ck_assert(item_get(cache, 19999));
    ck_assert_uint_eq(stats_of(cache).items, before.items);
    ck_assert_uint_eq(stats_of(cache).evictions, before.evictions);
}

TEST_EACH(a_short_buffer_gets_the_length_and_counts_as_nothing, 2)
{
    struct larder *cache = cache_new(MIB, NULL);
    size_t wanted = _i ? 50000 : 50, length;
    char *buffer = malloc(wanted - 1);

    OK(item_set(cache, 1, wanted, 0));
    EXPECT(LARDER_SHORT_BUFFER, larder_get(cache, KEY(1), buffer, wanted - 1, &length));
    ck_assert_uint_eq(length, wanted);
    ck_assert_uint_eq(stats_of(cache).hits + stats_of(cache).misses, 0);
    EXPECT(LARDER_SHORT_BUFFER, larder_take(cache, KEY(1), buffer, wanted - 1, NULL));
    OK(larder_exists(cache, KEY(1)));
    free(buffer);
}

TEST(a_failed_add_of_a_big_value_evicts_nothing)
{
    struct larder *cache = cache_new(MIB, NULL);
    static char big[MIB / 4];

    items_set(cache, 0, 20000, 100, 0);

    uint64_t evictions = stats_of(cache).evictions;
    EXPECT(LARDER_EXISTS, larder_add(cache, KEY(19999), big, sizeof big, 0));
    EXPECT(LARDER_MISS, larder_replace(cache, S("absent"), big, sizeof big, 0));
    ck_assert_uint_eq(stats_of(cache).evictions, evictions);
}

TEST(a_token_lasts_through_cleaning_and_touch_but_not_a_write)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    struct larder_item item;
    char text[8];

    OK(larder_set(cache, S("k"), S("same"), 0));
    OK(larder_read_token(cache, S("k"), text, sizeof text, &item));
    OK(larder_touch(cache, S("k"), 60000));
    for (int round = 0; round < 20000; round++)
        OK(item_set(cache, 1, 200, 0));
    OK(larder_cas(cache, S("k"), S("same"), 0, item.token));
    EXPECT(LARDER_CHANGED, larder_cas(cache, S("k"), S("other"), 0, item.token));
    EXPECT(LARDER_CHANGED, larder_cas(cache, S("k"), S("other"), 0, 0));
    EXPECT(LARDER_MISS, larder_cas(cache, S("absent"), S("other"), 0, item.token));
    ck_assert_str_eq(text_of(cache, "k"), "same");
}

static const char *const not_integers[] = {
    "",
    "-",
    "+1",
    " 1",
    "1 ",
    "01",
    "-0",
    "1.0",
    "1e3",
    "0x1",
    "abc",
    "9223372036854775808",
    "-9223372036854775809",
    "18446744073709551617",
    "123456789012345678901",
};

TEST_EACH(incr_refuses_what_is_no_integer, COUNT(not_integers))
{
    struct larder *cache = cache_new(MIB, NULL);

    OK(larder_set(cache, S("n"), S(not_integers[_i]), 0));
    EXPECT(LARDER_NOT_INTEGER, larder_incr(cache, S("n"), 1, 0, NULL));
    SAYS("not a decimal integer");
    ck_assert_str_eq(text_of(cache, "n"), not_integers[_i]);
}

TEST(incr_reaches_both_ends_and_no_further)
{
    struct larder *cache = cache_new(MIB, NULL);
    int64_t result;

    OK(larder_incr(cache, S("n"), INT64_MIN, 0, &result));
    EXPECT(LARDER_OVERFLOW, larder_incr(cache, S("n"), -1, 0, &result));
    SAYS("overflow");
    ck_assert_str_eq(text_of(cache, "n"), "-9223372036854775808");
    OK(larder_incr_with(cache, S("n"), -1, &(struct larder_incr_options){.wrap = true}, &result));
    ck_assert_int_eq(result, INT64_MAX);
    EXPECT(LARDER_OVERFLOW, larder_incr(cache, S("n"), 1, 0, &result));
    ck_assert_str_eq(text_of(cache, "n"), "9223372036854775807");
}

TEST(incr_has_conditions_and_keeps_flags_and_note)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_incr_options strict = {.must_exist = true, .must_be_int = true};
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_incr_with(cache, S("n"), 1, &strict, NULL));
    OK(larder_put(cache, S("n"), S("5"), &(struct larder_put_options){.flags = 300, .note = 77}));
    EXPECT(LARDER_NOT_INTEGER, larder_incr_with(cache, S("n"), 1, &strict, NULL));
    OK(larder_incr(cache, S("n"), 1, 0, NULL));
    OK(larder_read(cache, S("n"), (char[4]){0}, 4, &item));
    ck_assert(item.flags == 300 && item.note == 77 && item.length == 1);
}

TEST(appending_again_and_again_wastes_no_space)
{
    struct larder *cache = cache_new(MIB, NULL);
    static char whole[150000];
    struct larder_item item;

    pattern_fill(whole, sizeof whole, 1);
    for (size_t at = 0; at < sizeof whole; at += 100)
        OK(larder_append(cache, KEY(1), whole + at, 100, NULL));
    ck_assert(item_get(cache, 1));
    OK(larder_peek(cache, KEY(1), NULL, 0, &item));
    ck_assert_uint_eq(item.length, sizeof whole);
    ck_assert_uint_lt(item.footprint, sizeof whole + sizeof whole / 16);
}

TEST(batches_report_each_key)
{
    struct larder *cache = cache_new(MIB, NULL);
    static struct item_key keys[100];
    static char values[100][3000];
    struct larder_entry entries[100];

    for (size_t n = 0; n < COUNT(entries); n++) {
        keys[n] = item_key(n);
        pattern_fill(values[n], n * 30, n);
        entries[n] = (struct larder_entry){keys[n].text, ITEM_KEY_LEN, values[n], n * 30,
                                           .flags = (uint16_t)n};
    }
    entries[40].value_size = MIB;
    EXPECT(LARDER_TOO_BIG, larder_set_many(cache, entries, COUNT(entries)));

    memset(values, 0, sizeof values);
    for (size_t n = 0; n < COUNT(entries); n++)
        entries[n] =
            (struct larder_entry){keys[n].text, ITEM_KEY_LEN, values[n], .value_size = 2700};
    OK(larder_get_many(cache, entries, COUNT(entries)));
    for (size_t n = 0; n < COUNT(entries); n++) {
        EXPECT(n == 40 ? LARDER_MISS : n > 90 ? LARDER_SHORT_BUFFER : LARDER_OK, entries[n].status);
        REQUIRE(n == 40 || (entries[n].value_len == n * 30 && entries[n].flags == n));
        REQUIRE(entries[n].status != LARDER_OK || pattern_matches(values[n], n * 30, n));
    }
    ck_assert_uint_eq(stats_of(cache).hits, 90);
    ck_assert_uint_eq(stats_of(cache).misses, 1);
}

TEST(a_prefix_is_deleted_and_nothing_else)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    uint64_t removed;

    items_set(cache, 0, 3000, 50, 0);
    OK(item_set(cache, 1500, 100 * KIB, 0));
    OK(larder_set(cache, S("item:"), "", 0, 0));
    OK(larder_del_prefix(cache, S("item:000000000001"), &removed));
    ck_assert_uint_eq(removed, 1000);
    ck_assert_uint_eq(items_count(cache, 1000, 2000), 0);
    OK(larder_del_prefix(cache, NULL, 0, &removed));
    ck_assert_uint_eq(removed, 2001);
    ck_assert_uint_eq(stats_of(cache).payload_bytes, 0);
}

TEST(compression_is_unseen_and_only_where_it_gains)
{
    struct larder *cache = cache_open("test", &(struct larder_options){.compress_above = 1000});
    static const size_t lengths[] = {1000, 1001, 20000, 3 * MIB};
    static char text[3 * MIB], back[3 * MIB];
    struct larder_item item;

    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)('a' + i % 23 + (i % 997 == 0));
    for (size_t i = 0; i < COUNT(lengths); i++) {
        OK(larder_set(cache, S("text"), text, lengths[i], 0));
        OK(larder_read(cache, S("text"), back, sizeof back, &item));
        ck_assert(item.length == lengths[i] && memcmp(back, text, lengths[i]) == 0);
        ck_assert_int_eq(item.footprint<lengths[i] / 4, lengths[i]> 1000);

        OK(item_set(cache, 1, lengths[i], 0));
        ck_assert(item_get(cache, 1));
        OK(larder_peek(cache, KEY(1), NULL, 0, &item));
        ck_assert_uint_lt(item.footprint, lengths[i] + lengths[i] / 50 + 200);
    }

    /* What was stored compressed is still read once compression is off. */
    cache = cache_open("test", &(struct larder_options){.compress_above = UINT64_MAX});
    ck_assert_uint_eq(info_of(cache).compress_above, 0);
    OK(larder_read(cache, S("text"), back, sizeof back, &item));
    ck_assert(memcmp(back, text, sizeof text) == 0);
}
