/* The marks of larder_watch(). */
#include "collections/members.h"

static uint64_t mark_of(struct larder *cache)
{
    uint64_t mark = 7;

    OK(larder_watch(cache, S("key"), &mark));
    return mark;
}

/* Asserts that the mark has changed, and that it then stays. */
static void assert_changed(struct larder *cache, uint64_t *mark)
{
    uint64_t now = mark_of(cache);

    ck_assert(now && now != *mark && now == mark_of(cache));
    *mark = now;
}

TEST_EACH(a_change_that_is_undone_still_changes_a_collections_mark, 2 * TYPES)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    uint64_t mark = mark_of(cache), count = _i < TYPES ? 3 : 3000;
    struct larder_members members = {0};

    ck_assert_uint_eq(mark, 0);
    members_fill(cache, "key", TYPE, count, MEMBER_LEN);
    assert_changed(cache, &mark);
    OK(members_read(cache, "key", TYPE, &members));
    ck_assert(members.count == count && mark_of(cache) == mark);
    OK(members_remove(cache, "key", TYPE, 0, 1, MEMBER_LEN));
    OK(members_add(cache, "key", TYPE, 0, 1, MEMBER_LEN));
    assert_changed(cache, &mark);
    OK(larder_touch(cache, S("key"), HOUR));
    assert_changed(cache, &mark);
    OK(larder_check(cache, NULL, NULL));
    larder_members_free(&members);
}

TEST(every_write_of_a_string_changes_its_mark)
{
    static char long_text[100000];
    struct larder *cache = cache_new(4 * MIB, NULL);
    uint64_t mark = 0;

    for (int round = 0; round < 2; round++) {
        OK(larder_incr(cache, S("key"), 1, 0, NULL));
        OK(larder_incr(cache, S("key"), -1, 0, NULL));
        assert_changed(cache, &mark);
        ck_assert_str_eq(text_of(cache, "key"), "0");
    }
    for (int round = 0; round < 2; round++) {
        OK(larder_set(cache, S("key"), long_text, round ? sizeof long_text : 1, 0));
        assert_changed(cache, &mark);
        for (int appends = 0; appends < 3; appends++) {
            OK(larder_append(cache, S("key"), S("more"), NULL));
            assert_changed(cache, &mark);
        }
    }
}

TEST(a_mark_outlasts_cleaning_and_is_given_in_a_full_cache)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    uint64_t mark = 0, n = 0;

    members_fill(cache, "key", LARDER_HASH, 3, MEMBER_LEN);
    assert_changed(cache, &mark);
    for (int round = 0; round < 20000; round++)
        OK(item_set(cache, 0, 200, 0));
    ck_assert_uint_eq(mark_of(cache), mark);
    OK(members_add(cache, "key", LARDER_HASH, 3, 4, MEMBER_LEN));
    while (item_set(cache, n, 10, 0) == LARDER_OK)
        n++;
    assert_changed(cache, &mark);
}

TEST(a_transaction_sees_the_mark_of_its_own_version)
{
    struct larder *cache = cache_new(MIB, NULL), *view;
    uint64_t mark = 0;

    OK(larder_set(cache, S("key"), S("1"), 0));
    assert_changed(cache, &mark);
    OK(larder_begin(cache, S("key"), &view));
    OK(larder_set(cache, S("key"), S("1"), 0));
    ck_assert_uint_eq(mark_of(view), mark);
    OK(larder_set(view, S("key"), S("2"), 0));
    EXPECT(LARDER_CONFLICT, larder_commit(view));
    ck_assert_uint_ne(mark_of(view), mark);
    larder_close(view);
}
