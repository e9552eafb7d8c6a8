/* A name that has no cache: reads create nothing, and the first write does. */
#include "support/cache.h"
#include "support/workers.h"

static const struct larder_options on_write = {
    .size = 8 * MIB, .policy = "clock", .creation = LARDER_CREATE_ON_WRITE};

static const struct larder_member member = {"m", 1, "v", 1, .score = 1};

/* Opens a name that has never had a cache, or whose cache has been removed. */
static struct larder *without_cache(bool removed)
{
    struct larder *cache = removed ? cache_new(8 * MIB, "clock") : cache_open("test", &on_write);

    if (removed) {
        OK(larder_set(cache, S("k"), S("1"), 0));
        OK(larder_remove("test"));
    }
    return cache;
}

TEST_EACH(reads_deletes_and_clears_find_nothing_and_create_nothing, 2)
{
    struct larder *cache = without_cache(_i);
    struct larder_entry entry = {S("k"), (char[8]){0}, .value_size = 8};
    struct larder_members members = {0};
    char key[LARDER_KEY_MAX];
    uint64_t count = 1;

    ck_assert_str_eq(text_of(cache, "k"), "(miss)");
    OK(larder_get_many(cache, &entry, 1));
    EXPECT(LARDER_MISS, entry.status);
    EXPECT(LARDER_MISS, larder_exists(cache, S("k")));
    EXPECT(LARDER_MISS, larder_read_token(cache, S("k"), key, 8, &(struct larder_item){0}));
    EXPECT(LARDER_MISS, larder_scan(cache, &(uint64_t){0}, key, &(size_t){0}, NULL));
    EXPECT(LARDER_MISS, larder_del(cache, S("k")));
    EXPECT(LARDER_MISS, larder_take(cache, S("k"), key, 8, NULL));
    EXPECT(LARDER_MISS, larder_touch(cache, S("k"), 5));
    EXPECT(LARDER_MISS, larder_replace(cache, S("k"), S("2"), 0));
    EXPECT(LARDER_MISS, larder_incr_with(cache, S("k"), 1,
                                         &(struct larder_incr_options){.must_exist = true}, NULL));
    EXPECT(LARDER_CHANGED, larder_release(cache, S("k"), 7));
    EXPECT(LARDER_MISS, larder_break_lease(cache, S("k")));
    OK(larder_hdel(cache, S("k"), &member, 1, &count));
    OK(larder_hgetall(cache, S("k"), &members));
    ck_assert(count == 0 && members.count == 0);
    OK(larder_del_prefix(cache, S(""), NULL));
    OK(larder_clear(cache));
    OK(larder_attached(cache, NULL, 0, &count));
    larder_prefetch(cache, S("k"));
    assert_sound(cache);

    struct larder_info info = info_of(cache);
    ck_assert(!info.id && !info.file_bytes && info.size == 8 * MIB && !stats_of(cache).items);
    ck_assert_str_eq(info.policy, "clock");
    ck_assert_uint_eq(files_in_folder(), 0);
}

static enum larder_status first_write(struct larder *cache, int which)
{
    switch (which) {
    case 0:
        return larder_set(cache, S("k"), S("1"), 0);
    case 1:
        return larder_add(cache, S("k"), S("1"), 0);
    case 2:
        return larder_incr(cache, S("k"), 1, 0, NULL);
    case 3:
        return larder_append(cache, S("k"), S("1"), NULL);
    case 4:
        return larder_zadd(cache, S("k"), &member, 1, 0, NULL);
    default:
        EXPECT(LARDER_MISS, larder_lease(cache, S("k"), NULL, 0, NULL, &(struct larder_item){0}));
        return LARDER_OK;
    }
}

TEST_EACH(the_first_write_creates_the_cache_as_declared, 12)
{
    struct larder *cache = without_cache(_i % 2);

    OK(first_write(cache, _i / 2));

    struct larder *other = cache_open("test", NULL);
    ck_assert(info_of(other).size == 8 * MIB && strcmp(info_of(other).policy, "clock") == 0);
    EXPECT(_i / 2 < 5 ? LARDER_OK : LARDER_MISS, larder_exists(other, S("k")));
}

TEST_EACH(what_another_handle_creates_is_read_at_once, 2)
{
    struct larder *cache = without_cache(_i);

    ck_assert(!item_get(cache, 1));
    OK(item_set(cache_new(8 * MIB, NULL), 1, 10, 0));
    ck_assert(item_get(cache, 1));
}

TEST_EACH(a_handle_that_may_not_create_says_that_there_is_no_cache, 2)
{
    cache_new(MIB, NULL);

    struct larder *cache =
        cache_open("test", _i ? &(struct larder_options){.read_only = true} : NULL);
    OK(larder_remove("test"));
    EXPECT(LARDER_NO_CACHE, larder_exists(cache, S("k")));
    OK(item_set(cache_new(MIB, NULL), 1, 10, 0));
    ck_assert(item_get(cache, 1));
}

static void sign(struct larder *cache, unsigned number)
{
    OK(item_set(cache, number, 10, 0));
}

TEST(an_anonymous_cache_is_shared_from_the_start_and_reserved_at_the_first_write)
{
    struct larder *cache = cache_open(NULL, &on_write);

    ck_assert(!item_get(cache, 1));
    ck_assert_uint_lt(info_of(cache).file_bytes, MIB / 4);
    workers_run(4, sign, cache);
    ck_assert_uint_eq(items_get(cache, 0, 4), 4);
    ck_assert_uint_eq(info_of(cache).file_bytes, 8 * MIB);
}
