/* What each call answers at the edges, in one process. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "collections/members.h"
#include "support/workers.h"

#define K cache, "key", 3

/* Member counts: one record, a tree, and a tree so large that the sweep must reclaim its chunks. */
static const uint64_t counts[] = {3, 3000, 60000};
#define MEMBERS counts[_i / TYPES]
#define SHAPES (TYPES * COUNT(counts))

static struct larder_members got;

static const char *joined(void)
{
    static char text[200];

    for (size_t i = 0, length = 0; i < got.count; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%s", i ? " " : "",
                                   (const char *)got.at[i].bytes);
    return text;
}

TEST_EACH(an_absent_key_is_empty, TYPES)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t cursor = 7;

    OK(members_read(cache, "key", TYPE, &got));
    ck_assert_uint_eq(got.count, 0);
    OK(members_scan(cache, "key", TYPE, &cursor, 10, &got));
    ck_assert_uint_eq(got.count + cursor, 0);
    OK(members_remove(cache, "key", TYPE, 0, 2, MEMBER_LEN));
    OK(members_add(cache, "key", TYPE, 0, 0, MEMBER_LEN));
    EXPECT(LARDER_MISS, larder_exists(K));
}

TEST_EACH(a_range_of_names, 2)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    struct larder_names names = {"b", "d", 1, 1, .max_open = true};
    uint64_t count, fillers = _i ? 3000 : 0;
    char name[16];

    for (uint64_t n = 0; n < 5 + fillers; n++) {
        snprintf(name, sizeof name, n < 5 ? "%c" : "z%d", (int)(n < 5 ? 'a' + n : n));
        OK(larder_zadd(K, ONE(name), 0, NULL));
    }
    OK(larder_zrangebylex(K, &names, 0, -1, &got));
    ck_assert_str_eq(joined(), "b c");
    names = (struct larder_names){"a", "e", 1, 1, .min_open = true};
    OK(larder_zrevrangebylex(K, &names, 1, 2, &got));
    ck_assert_str_eq(joined(), "d c");
    OK(larder_zremrangebylex(K, &names, &count));
    ck_assert_uint_eq(count, 4);
    OK(larder_zlexcount(K, &(struct larder_names){0}, &count));
    ck_assert_uint_eq(count, 1 + fillers);
}

TEST_EACH(random_fields_and_scores_are_whole, 4)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    enum larder_type type = _i % 2 ? LARDER_HASH : LARDER_ZSET;
    int64_t count = _i < 2 ? 3 : 3000;

    members_fill(cache, "key", type, (uint64_t)count, MEMBER_LEN);
    OK((type == LARDER_HASH ? larder_hrandfield : larder_zrandmember)(K, count + 1, &got));
    ck_assert_uint_eq(got.count, count);
    ck_assert_uint_eq(assert_consecutive(&got, type == LARDER_HASH ? type : LARDER_SET), 0);
    for (size_t i = 0; type == LARDER_ZSET && i < got.count; i++)
        REQUIRE(got.at[i].score == (double)member_number(&got.at[i]));
}

TEST_EACH(another_type_is_refused_and_left_alone, TYPES)
{
    struct larder *cache = cache_new(MIB, NULL);

    OK(larder_set(cache, S("text"), S("1"), 0));
    members_fill(cache, "key", TYPE, 3, MEMBER_LEN);
    EXPECT(LARDER_WRONG_TYPE, members_add(cache, "text", TYPE, 0, 1, MEMBER_LEN));
    EXPECT(LARDER_WRONG_TYPE, larder_get(K, NULL, 0, NULL));
    EXPECT(LARDER_WRONG_TYPE, larder_incr(K, 1, 0, NULL));
    for (enum larder_type other = LARDER_HASH; other <= LARDER_ZSET; other++) {
        enum larder_status wanted = other == TYPE ? LARDER_OK : LARDER_WRONG_TYPE;

        EXPECT(wanted, members_add(cache, "key", other, 0, 0, MEMBER_LEN));
        EXPECT(wanted, members_remove(cache, "key", other, 9, 9, MEMBER_LEN));
        EXPECT(wanted, members_read(cache, "key", other, &got));
        ck_assert_uint_eq(got.count, other == TYPE ? 3 : 0);
    }
    ck_assert_int_eq(item_of(cache, "key").type, TYPE);
    ck_assert_str_eq(text_of(cache, "text"), "1");
}

TEST_EACH(a_change_keeps_the_lifetime_and_all_expires_at_once, SHAPES)
{
    struct larder *cache = cache_new(16 * MIB, NULL);

    OK(members_add(cache, "key", TYPE, 0, 1, MEMBER_LEN));
    ck_assert_uint_eq(item_of(cache, "key").ttl_ms, 0);
    OK(larder_touch(K, HOUR));
    OK(members_add(cache, "key", TYPE, 1, MEMBERS, MEMBER_LEN));
    OK(members_remove(cache, "key", TYPE, 0, 1, MEMBER_LEN));
    ck_assert_uint_gt(item_of(cache, "key").ttl_ms, HOUR / 2);

    OK(larder_touch(K, 1));
    sleep_ms(3);
    OK(members_read(cache, "key", TYPE, &got));
    ck_assert_uint_eq(got.count, 0);
    ck_assert_uint_eq(stats_of(cache).expirations, 1);
    OK(members_add(cache, "key", TYPE, 0, 1, MEMBER_LEN));
    ck_assert_uint_eq(item_of(cache, "key").length, 1);
    ck_assert_uint_eq(item_of(cache, "key").ttl_ms, 0);
    assert_sound(cache);
}

TEST_EACH(the_limit_on_a_value_applies_to_the_whole_collection, TYPES * 2)
{
    struct larder *cache = cache_new(2 * MIB, "noeviction");
    size_t length = _i < TYPES ? MEMBER_LEN : 3000, batch = _i < TYPES ? 100 : 1;
    uint64_t count = 0;

    while (members_add(cache, "key", TYPE, count, count + batch, length) == LARDER_OK)
        count += batch;
    SAYS("a quarter of the cache");
    ck_assert_uint_eq(stats_of(cache).refused_too_big, 1);
    ck_assert_uint_le(item_of(cache, "key").footprint, MIB / 2 + 2 * KIB);
    ck_assert_uint_gt(item_of(cache, "key").footprint, MIB / 2 - 16 * KIB);
    OK(members_read(cache, "key", TYPE, &got));
    ck_assert_uint_eq(assert_consecutive(&got, TYPE) + got.count, count);

    EXPECT(LARDER_TOO_BIG, members_add(cache, "other", TYPE, 0, 1, MIB / 2));
    EXPECT(LARDER_MISS, larder_exists(cache, S("other")));
    assert_sound(cache);
}

TEST_EACH(a_member_may_take_most_of_the_limit, TYPES)
{
    struct larder *cache = cache_new(32 * MIB, NULL);
    size_t length = TYPE == LARDER_HASH ? 3 * MIB : 7 * MIB;

    OK(members_add(cache, "key", TYPE, 0, 1, length));
    OK(members_add(cache, "key", TYPE, 1, 2, MEMBER_LEN));
    OK(members_read(cache, "key", TYPE, &got));
    ck_assert_uint_eq(assert_consecutive(&got, TYPE) + got.count, 2);
    ck_assert_uint_eq(got.at[0].length + got.at[1].length, length + MEMBER_LEN);
    OK(members_remove(cache, "key", TYPE, 0, 1, length));
    ck_assert_uint_lt(item_of(cache, "key").footprint, 300);
    ck_assert_uint_lt(stats_of(cache).payload_bytes, 300);
    assert_sound(cache);
}

TEST_EACH(a_scan_gives_each_lasting_member_once_and_disturbs_nothing, SHAPES)
{
    struct larder *cache = cache_new(32 * MIB, NULL);
    struct larder *looker = cache_open("test", &(struct larder_options){.read_only = true});
    unsigned char *seen = calloc(3 * MEMBERS, 1);
    uint64_t cursor = 0, steps = 0;

    members_fill(cache, "key", TYPE, MEMBERS, MEMBER_LEN);
    do {
        OK(members_scan(steps % 2 ? cache : looker, "key", TYPE, &cursor, 30, &got));
        REQUIRE(got.count > 0 && got.count < 35);
        for (size_t i = 0; i < got.count; i++)
            REQUIRE(seen[member_number(&got.at[i])]++ == 0);
        OK(members_remove(cache, "key", TYPE, steps, steps + 1, MEMBER_LEN));
        OK(members_add(cache, "key", TYPE, MEMBERS + steps, MEMBERS + steps + 1, MEMBER_LEN));
        steps++;
    } while (cursor);
    for (uint64_t n = steps; n < MEMBERS; n++)
        REQUIRE(seen[n]);
    ck_assert_uint_eq(stats_of(cache).hits, 0);
    EXPECT(LARDER_READ_ONLY, members_add(looker, "key", TYPE, 0, 1, MEMBER_LEN));
    EXPECT(LARDER_READ_ONLY, members_remove(looker, "key", TYPE, 0, 1, MEMBER_LEN));
    free(seen);
}

TEST_EACH(a_scan_of_long_members_copies_little_at_a_time, TYPES)
{
    struct larder *cache = cache_new(64 * MIB, NULL);
    uint64_t cursor = 0;

    members_fill(cache, "key", TYPE, 10, 600 * KIB);
    OK(members_scan(cache, "key", TYPE, &cursor, 1000, &got));
    ck_assert(cursor && got.count <= 2);
}

TEST(a_read_is_a_hit_if_the_key_exists)
{
    struct larder *cache = cache_new(MIB, NULL);

    EXPECT(LARDER_MISS, larder_sismember(K, S("a")));
    OK(larder_sadd(K, ONE("b"), NULL));
    OK(larder_sadd(K, ONE("b"), NULL));
    EXPECT(LARDER_MISS, larder_sismember(K, S("a")));
    OK(larder_scard(K, NULL));
    OK(larder_spop(K, 1, &got));

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.misses == 1 && stats.hits == 2 && stats.writes == 1 && stats.deletes == 1);
}

TEST(a_small_hash_keeps_the_order_of_its_fields)
{
    struct larder *cache = cache_new(MIB, NULL);

    for (const char *field = "zebra"; *field; field++)
        OK(larder_hincrby(K, field, 1, 1, NULL));
    OK(larder_hincrby(K, S("e"), 100, NULL));
    OK(larder_hkeys(K, &got));
    ck_assert_str_eq(joined(), "z e b r a");
    larder_members_free(&got);
    ck_assert(!got.at && !got.count);
}

TEST(a_field_counts_as_a_string_does)
{
    struct larder *cache = cache_new(MIB, NULL);
    static char digits[1000];
    char text[4];
    int64_t result;
    size_t length;

    OK(larder_hincrby(K, S("n"), INT64_MIN, &result));
    EXPECT(LARDER_OVERFLOW, larder_hincrby(K, S("n"), -1, &result));
    ck_assert_int_eq(result, INT64_MIN);
    EXPECT(LARDER_SHORT_BUFFER, larder_hget(K, S("n"), text, sizeof text, &length));
    ck_assert_uint_eq(length, 20);

    OK(larder_hsetnx(K, S("padded"), S("07")));
    OK(larder_hsetnx(K, S("empty"), NULL, 0));
    OK(larder_hsetnx(K, NULL, 0, memset(digits, '1', sizeof digits), sizeof digits));
    EXPECT(LARDER_NOT_INTEGER, larder_hincrby(K, S("padded"), 1, NULL));
    EXPECT(LARDER_NOT_INTEGER, larder_hincrby(K, S("empty"), 1, NULL));
    EXPECT(LARDER_NOT_INTEGER, larder_hincrby(K, S(""), 1, NULL));
}

TEST(non_numbers_and_conflicting_flags_are_refused)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_member two[] = {{"a", 1, .score = 1}, {"b", 1, .score = NAN}};
    struct larder_scores scores = {.min = 0, .max = NAN};

    EXPECT(LARDER_INVALID, larder_zadd(K, two, 2, 0, NULL));
    EXPECT(LARDER_INVALID, larder_zincrby(K, S("a"), NAN, 0, NULL));
    EXPECT(LARDER_INVALID, larder_zadd(K, two, 1, LARDER_ZADD_NX | LARDER_ZADD_XX, NULL));
    EXPECT(LARDER_INVALID, larder_zadd(K, two, 1, LARDER_ZADD_NX | LARDER_ZADD_GT, NULL));
    EXPECT(LARDER_INVALID, larder_zadd(K, two, 1, LARDER_ZADD_GT | LARDER_ZADD_LT, NULL));
    EXPECT(LARDER_MISS, larder_exists(K));
    EXPECT(LARDER_INVALID, larder_zcount(K, &scores, NULL));
    EXPECT(LARDER_INVALID, larder_zrangebyscore(K, &scores, 0, -1, &got));
    EXPECT(LARDER_INVALID, larder_zremrangebyscore(K, &scores, NULL));
}

TEST(sets_combine)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    struct larder_member keys[] = {{"low", .length = 3},
                                   {"high", .length = 4},
                                   {"absent", .length = 6},
                                   {"text", .length = 4}};

    OK(members_add(cache, "low", LARDER_SET, 0, 900, 200));
    OK(members_add(cache, "high", LARDER_SET, 700, 1000, 200));
    OK(larder_set(cache, S("text"), S(""), 0));

    OK(larder_sinter(cache, keys, 2, &got));
    ck_assert(got.count == 200 && assert_consecutive(&got, LARDER_SET) == 700);
    OK(larder_sunion(cache, keys, 3, &got));
    ck_assert(got.count == 1000 && assert_consecutive(&got, LARDER_SET) == 0);
    OK(larder_sdiff(cache, keys, 3, &got));
    ck_assert(got.count == 700 && assert_consecutive(&got, LARDER_SET) == 0);
    OK(larder_sinter(cache, keys, 3, &got));
    ck_assert_uint_eq(got.count, 0);

    EXPECT(LARDER_WRONG_TYPE, larder_sinter(cache, keys, 4, &got));
    EXPECT(LARDER_WRONG_TYPE, larder_sunion(cache, keys, 4, &got));
    EXPECT(LARDER_WRONG_TYPE, larder_sdiff(cache, keys, 4, &got));
    ck_assert_uint_eq(got.count, 0);
}

/*
 * Each count uses a different sampling method. The bounds are over seven standard deviations out.
 */
TEST_EACH(every_member_is_as_likely_as_another, 3)
{
    struct larder *cache = cache_new(MIB, NULL);
    int64_t count = (int64_t[]){10, 100, -10}[_i];
    unsigned drawn[200] = {0};

    members_fill(cache, "key", LARDER_SET, COUNT(drawn), MEMBER_LEN);
    for (int64_t all = 0; all < 200000; all += llabs(count)) {
        OK(larder_srandmember(K, count, &got));
        for (size_t i = 0; i < got.count; i++)
            drawn[member_number(&got.at[i])]++;
    }
    for (size_t i = 0; i < COUNT(drawn); i++)
        REQUIRE(drawn[i] > 750 && drawn[i] < 1250);
    EXPECT(LARDER_TOO_BIG, larder_srandmember(K, INT64_MIN, &got));
}

/* Each split halves the range of leaf labels that is left at that place. */
TEST_EACH(a_list_takes_many_inserts_at_one_place, 2)
{
    struct larder *cache = cache_new(2 * MIB, "noeviction");
    char pivot[301], element[301];

    members_fill(cache, "key", LARDER_LIST, 40, 300);
    OK(larder_lindex(K, 20, pivot, sizeof pivot, NULL));
    for (unsigned n = 0; n < 800; n++) {
        OK(larder_linsert(K, _i, pivot, 300, element, (size_t)sprintf(element, "%0300u", n), NULL));
        if (n % 10 == 0)
            assert_sound(cache);
    }
    OK(larder_lrange(K, 20 + _i, 819 + _i, &got));
    for (unsigned n = 0; n < 800; n++)
        REQUIRE(member_number(&got.at[n]) == (_i ? 799 - n : n));
}

TEST(overwriting_fields_with_values_of_their_length_changes_only_those)
{
    enum { FIELDS = 5000 };
    static uint64_t values[FIELDS];
    struct larder *cache = cache_new(2 * MIB, "noeviction");
    uint64_t seed = 1, added, value;

    for (uint64_t i = 0; i < 8 * (uint64_t)FIELDS; i++) {
        uint64_t n = i < FIELDS ? i : draw(&seed) % FIELDS;

        values[n] = draw(&seed) % 4;
        OK(larder_hset(cache, S("h"),
                       &(struct larder_member){&n, sizeof n, &values[n], sizeof value, 0, {0}}, 1,
                       &added));
        REQUIRE(added == (i < FIELDS));
        if (i == FIELDS)
            OK(larder_touch(cache, S("h"), HOUR));
    }
    for (uint64_t n = 0; n < FIELDS; n++) {
        OK(larder_hget(cache, S("h"), &n, sizeof n, &value, sizeof value, NULL));
        REQUIRE(value == values[n]);
    }
    ck_assert_uint_gt(item_of(cache, "h").ttl_ms, 0);
    assert_sound(cache);
    OK(larder_del(cache, S("h")));
    ck_assert_uint_eq(stats_of(cache).payload_bytes, 0);
}
