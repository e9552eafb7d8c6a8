/* Writes that depend on what the key holds: a swap, a delete by token, and an expiry. */
#include <stdlib.h>
#include <time.h>

#include "support/cache.h"

#define HOUR INT64_C(3600000)

static enum larder_status swap(struct larder *cache, const char *value, enum larder_when when,
                               const char *wanted)
{
    char text[16];
    struct larder_buffer old = {.bytes = text, .size = sizeof text};
    struct larder_item item;
    bool found;
    enum larder_status status = larder_swap(
        cache, S("k"), S(value), &(struct larder_put_options){.when = when}, &old, &item, &found);

    ck_assert_int_eq(found, wanted != NULL);
    ck_assert(!found || (item.length == strlen(wanted) && memcmp(text, wanted, item.length) == 0));
    return status;
}

TEST(a_swap_gives_the_old_value_whether_or_not_it_stores)
{
    struct larder *cache = cache_new(MIB, NULL);

    EXPECT(LARDER_MISS, swap(cache, "a", LARDER_IF_PRESENT, NULL));
    OK(swap(cache, "", LARDER_IF_ABSENT, NULL));
    EXPECT(LARDER_EXISTS, swap(cache, "b", LARDER_IF_ABSENT, ""));
    OK(swap(cache, "40", LARDER_IF_PRESENT, ""));
    OK(larder_incr(cache, S("k"), 2, 0, NULL));
    OK(swap(cache, "more than sixteen bytes", LARDER_ALWAYS, "42"));
    EXPECT(LARDER_SHORT_BUFFER, swap(cache, "c", LARDER_ALWAYS, NULL));
    ck_assert_str_eq(text_of(cache, "k"), "more than sixteen bytes");

    OK(larder_del(cache, S("k")));
    OK(larder_hincrby(cache, S("k"), S("field"), 1, NULL));
    EXPECT(LARDER_WRONG_TYPE, swap(cache, "d", LARDER_ALWAYS, NULL));
    OK(larder_hexists(cache, S("k"), S("field")));
}

static void *allocate(void *arg, size_t size)
{
    void **heap = arg;

    free(*heap);
    return *heap = malloc(size);
}

TEST(a_swap_of_long_values_grows_the_buffer)
{
    struct larder *cache = cache_new(MIB, NULL);
    static char value[60000];
    void *heap = NULL;
    struct larder_buffer old = {.allocate = allocate, .arg = &heap};
    struct larder_item item;
    bool found;

    OK(item_set(cache, 1, 50000, 0));
    pattern_fill(value, sizeof value, 1);
    OK(larder_swap(cache, KEY(1), value, sizeof value, NULL, &old, &item, &found));
    ck_assert(found && item.length == 50000 && pattern_matches(old.bytes, 50000, 1));
    OK(larder_peek(cache, KEY(1), NULL, 0, &item));
    ck_assert(item.length == sizeof value && item_get(cache, 1));
    assert_sound(cache);
    free(heap);
}

TEST(a_delete_by_token_spares_a_key_that_was_written)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_item item;
    char text[8];

    OK(larder_set(cache, S("k"), S("same"), 0));
    EXPECT(LARDER_CHANGED, larder_del_if(cache, S("k"), 0));
    OK(larder_read_token(cache, S("k"), text, sizeof text, &item));
    OK(larder_set(cache, S("k"), S("same"), 0));
    EXPECT(LARDER_CHANGED, larder_del_if(cache, S("k"), item.token));
    OK(larder_read_token(cache, S("k"), text, sizeof text, &item));
    OK(larder_del_if(cache, S("k"), item.token));
    EXPECT(LARDER_MISS, larder_del_if(cache, S("k"), item.token));
}

static const struct {
    unsigned flags;
    bool if_none, if_sooner, if_later; /* Whether it applies, by the key's present expiry. */
} conditions[] = {
    {0, true, true, true},
    {LARDER_EXPIRE_NX, true, false, false},
    {LARDER_EXPIRE_XX, false, true, true},
    {LARDER_EXPIRE_GT, false, true, false},
    {LARDER_EXPIRE_LT, true, false, true},
    {LARDER_EXPIRE_XX | LARDER_EXPIRE_LT, false, false, true},
};

static uint64_t hours_left(struct larder *cache)
{
    uint64_t ttl_ms;

    OK(larder_ttl(cache, S("k"), &ttl_ms));
    return (ttl_ms + HOUR / 2) / HOUR;
}

TEST_EACH(an_expiry_applies_only_on_its_conditions, COUNT(conditions))
{
    struct larder *cache = cache_new(MIB, NULL);
    const bool applies[] = {conditions[_i].if_none, conditions[_i].if_sooner,
                            conditions[_i].if_later};
    const uint64_t hours[] = {0, 1, 3};

    EXPECT(LARDER_MISS, larder_expire(cache, S("k"), HOUR, conditions[_i].flags));
    OK(larder_hincrby(cache, S("k"), S("field"), 1, NULL));
    for (size_t i = 0; i < COUNT(hours); i++) {
        OK(larder_touch(cache, S("k"), hours[i] * HOUR));
        EXPECT(applies[i] ? LARDER_OK : LARDER_EXISTS,
               larder_expire(cache, S("k"), 2 * HOUR, conditions[_i].flags));
        ck_assert_uint_eq(hours_left(cache), applies[i] ? 2 : hours[i]);
    }
}

TEST(a_date_equals_itself_and_a_past_time_deletes)
{
    struct larder *cache = cache_new(MIB, NULL);
    const unsigned at = LARDER_EXPIRE_AT;
    int64_t date = time(NULL) * 1000 + 5 * HOUR;

    OK(larder_set(cache, S("k"), S("v"), 0));
    OK(larder_expire(cache, S("k"), date, at));
    ck_assert_uint_eq(hours_left(cache), 5);
    EXPECT(LARDER_EXISTS, larder_expire(cache, S("k"), date, at | LARDER_EXPIRE_GT));
    EXPECT(LARDER_EXISTS, larder_expire(cache, S("k"), date, at | LARDER_EXPIRE_LT));
    OK(larder_expire(cache, S("k"), date + 1, at | LARDER_EXPIRE_GT));
    OK(larder_expire(cache, S("k"), INT64_MAX, at | LARDER_EXPIRE_GT));
    EXPECT(LARDER_EXISTS, larder_expire(cache, S("k"), -1, LARDER_EXPIRE_GT));
    OK(larder_expire(cache, S("k"), date - 6 * HOUR, at));
    ck_assert_uint_eq(stats_of(cache).items, 0);

    OK(larder_set(cache, S("k"), S("v"), 0));
    EXPECT(LARDER_INVALID, larder_expire(cache, S("k"), 0, LARDER_EXPIRE_NX | LARDER_EXPIRE_XX));
    EXPECT(LARDER_INVALID, larder_expire(cache, S("k"), 0, LARDER_EXPIRE_GT | LARDER_EXPIRE_LT));
    SAYS("contradict");
    EXPECT(LARDER_INVALID, larder_expire(cache, S("k"), 0, 32));
    OK(larder_expire(cache, S("k"), 0, 0));
    ck_assert_uint_eq(stats_of(cache).items, 0);
}

TEST(each_of_them_is_a_step_of_a_transaction)
{
    struct larder *cache = cache_new(MIB, NULL), *view;
    struct larder_item item;
    char text[8];
    size_t copied;

    OK(larder_set(cache, S("k"), S("old"), 0));
    OK(larder_begin(cache, S("k"), &view));
    OK(larder_read_token(view, S("k"), text, sizeof text, &item));
    OK(larder_del_if(view, S("k"), item.token));
    OK(swap(view, "gone", LARDER_IF_ABSENT, NULL));
    OK(larder_expire(view, S("k"), -1, 0));
    OK(larder_incr_float(view, S("k"), 1.5, NULL, NULL));
    OK(swap(view, "2.25", LARDER_ALWAYS, "1.5"));
    OK(larder_incr_float(view, S("k"), 0.5, NULL, NULL));
    OK(larder_expire(view, S("k"), HOUR, LARDER_EXPIRE_NX));
    OK(larder_read_range(view, S("k"), -2, text, sizeof text, &copied, NULL));
    ck_assert(copied == 2 && memcmp(text, "75", 2) == 0);
    ck_assert_str_eq(text_of(cache, "k"), "old");
    OK(larder_commit(view));
    larder_close(view);
    ck_assert_str_eq(text_of(cache, "k"), "2.75");
    ck_assert_uint_eq(hours_left(cache), 1);
}
