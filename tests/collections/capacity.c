/* Collections in a cache that is full, and the space that they give back. */
#include "collections/members.h"
#include "support/workers.h"

#define K cache, "key", 3
#define SIZE (8 * MIB)
#define LARGE 30000 /* Enough members to take about a tenth of the cache, or more. */

static struct larder_members got;

static void assert_intact(struct larder *cache, enum larder_type type, uint64_t first, uint64_t end)
{
    OK(members_read(cache, "key", type, &got));
    ck_assert_uint_eq(got.count, end - first);
    ck_assert_uint_eq(assert_consecutive(&got, type), first);
    assert_sound(cache);
}

static void assert_space_is_back(struct larder *cache)
{
    struct larder *fresh =
        cache_open("fresh", &(struct larder_options){.size = SIZE, .policy = "noeviction"});

    ck_assert_uint_ge(items_fill(cache, 0, 100, 0), items_fill(fresh, 0, 100, 0) * 98 / 100);
    assert_sound(cache);
}

enum ending { DELETED, REPLACED, EXPIRED, CLEARED, EMPTIED, ENDINGS };

TEST_EACH(the_space_comes_back_however_it_ends, TYPES *ENDINGS)
{
    struct larder *cache = cache_new(SIZE, "noeviction");
    size_t length = _i % 3 ? 20 : 500;
    uint64_t count = (TYPE == LARDER_LIST ? 3 : 1) * 400000 / length;

    members_fill(cache, "key", TYPE, count, length);
    switch (_i / TYPES) {
    case DELETED:
        OK(larder_del(K));
        break;
    case REPLACED:
        OK(larder_set(K, S("short"), 0));
        break;
    case EXPIRED:
        OK(larder_touch(K, 1));
        sleep_ms(3);
        break;
    case CLEARED:
        OK(larder_clear(cache));
        break;
    default:
        OK(members_remove(cache, "key", TYPE, 0, count - 1, length));
        ck_assert_uint_lt(stats_of(cache).payload_bytes, 2 * KIB);
    }
    assert_space_is_back(cache);
}

TEST_EACH(a_modest_collection_is_counted_dead_at_once, TYPES)
{
    struct larder *cache = cache_new(SIZE, NULL);

    OK(members_add(cache, "key", TYPE, 0, 2000, MEMBER_LEN));
    OK(members_add(cache, "key", TYPE, 2000, 2010, 5000));
    OK(larder_del(K));
    ck_assert_uint_eq(stats_of(cache).payload_bytes, 0);
}

TEST_EACH(scattered_removals_leave_it_compact, TYPES - 1)
{
    struct larder *cache = cache_new(SIZE, NULL);
    enum larder_type type = (enum larder_type[]){LARDER_HASH, LARDER_SET, LARDER_ZSET}[_i];

    members_fill(cache, "key", type, 10000, MEMBER_LEN);

    uint64_t full = item_of(cache, "key").footprint;
    for (uint64_t n = 0; n < 10000; n += 50)
        OK(members_remove(cache, "key", type, n, n + 49, MEMBER_LEN));
    ck_assert_uint_lt(item_of(cache, "key").footprint, full / 40);
}

static enum larder_status pop(struct larder *cache, enum larder_type type, uint64_t n)
{
    return type == LARDER_HASH   ? members_remove(cache, "key", type, n, n + 1, MEMBER_LEN)
           : type == LARDER_LIST ? larder_rpop(K, 1, &got)
           : type == LARDER_SET  ? larder_spop(K, 1, &got)
                                 : larder_zpopmin(K, 1, &got);
}

TEST_EACH(a_full_cache_can_still_pop_everything, TYPES)
{
    struct larder *cache = cache_new(2 * MIB, "noeviction");
    uint64_t count = 5000, items = 0;

    members_fill(cache, "key", TYPE, count, MEMBER_LEN);
    for (uint64_t n = 0; n < count; n++) {
        if (n % 100 == 0)
            items += items_fill(cache, items, 100, 0);
        OK(pop(cache, TYPE, n));
    }
    EXPECT(LARDER_MISS, larder_exists(K));
    ck_assert_uint_eq(items_get(cache, 0, items), items);
    assert_sound(cache);
}

TEST_EACH(a_full_cache_can_still_remove_many_at_once, TYPES)
{
    struct larder *cache = cache_new(SIZE, "noeviction");

    members_fill(cache, "key", TYPE, LARGE, MEMBER_LEN);
    items_fill(cache, 0, 100, 0);
    OK(members_remove(cache, "key", TYPE, 0, 20, MEMBER_LEN));
    assert_intact(cache, TYPE, 20, LARGE);
}

TEST_EACH(a_write_that_finds_no_space_changes_nothing, TYPES)
{
    struct larder *cache = cache_new(SIZE, "noeviction");

    members_fill(cache, "key", TYPE, 1000, MEMBER_LEN);

    uint64_t items = items_fill(cache, 0, 100, 0);
    for (uint64_t n = 0; n < 1000; n++)
        OK(larder_del(cache, KEY(n)));
    EXPECT(LARDER_FULL, members_add(cache, "key", TYPE, 1000, 3000, 300));
    assert_intact(cache, TYPE, 0, 1000);
    ck_assert_uint_gt(items_fill(cache, items, 100, 0), 700);
}

static const char *const policies[] = {"adaptive", "clock", "allkeys-lru", "allkeys-lfu"};

TEST_EACH(a_collection_is_kept_while_used_and_then_evicted_all_at_once, TYPES *COUNT(policies))
{
    struct larder *cache = cache_new(2 * MIB, policies[_i / TYPES]);
    uint64_t item = 0, count = 2000;

    members_fill(cache, "key", TYPE, count, MEMBER_LEN);
    for (uint64_t n = 0; n < 1500; n++, item += 10) {
        OK(members_add(cache, "key", TYPE, count + n, count + n + 1, MEMBER_LEN));
        OK(members_remove(cache, "key", TYPE, n, n + 1, MEMBER_LEN));
        items_set(cache, item, item + 10, 300, 0);
    }
    ck_assert_uint_gt(stats_of(cache).evictions, 0);
    assert_intact(cache, TYPE, 1500, 1500 + count);

    for (uint64_t cursor = 0; item_of(cache, "key").length; item += 100, cursor = 0) {
        OK(members_scan(cache, "key", TYPE, &cursor, count, &got));
        REQUIRE(got.count == count);
        items_set(cache, item, item + 100, 300, 0);
        for (int round = 0; round < 20; round++)
            items_get(cache, item, item + 100);
    }
    assert_sound(cache);
}

TEST_EACH(many_collections_turn_over_in_a_small_cache, TYPES)
{
    struct larder *cache = cache_new(MIB, NULL);
    uint64_t seed = 1;

    for (unsigned step = 0; step < 3000; step++) {
        struct item_key key = item_key(draw(&seed) % 150);
        uint64_t length = item_of(cache, key.text).length, more = 1 + draw(&seed) % 200;

        OK(members_add(cache, key.text, TYPE, length, length + more, step % 50 ? 20 : 400));
        OK(members_read(cache, key.text, TYPE, &got));
        /* The write itself may have evicted what it was adding to, as a last resort. */
        REQUIRE(got.count == length + more || got.count == more);
        assert_consecutive(&got, TYPE);
        if (got.count > 500 || got.count != length + more || step % 50 == 0)
            OK(larder_del(cache, S(key.text)));
    }
    ck_assert_uint_gt(stats_of(cache).evictions, 100);
    assert_sound(cache);
}

TEST_EACH(a_collection_survives_resizing, TYPES)
{
    struct larder *cache = cache_new(SIZE, "noeviction");

    OK(larder_resize(cache, 4 * SIZE));
    members_fill(cache, "key", TYPE, LARGE, MEMBER_LEN);
    OK(larder_resize(cache, SIZE / 2));
    OK(members_remove(cache, "key", TYPE, 0, 5, MEMBER_LEN));
    assert_intact(cache, TYPE, 5, LARGE);
}
