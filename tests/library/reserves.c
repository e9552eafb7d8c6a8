/* An option of a later release, in the reserve of a struct, must not be silently ignored. */
#include "support/cache.h"

#define REFUSED(call)                                                                              \
    do {                                                                                           \
        EXPECT(LARDER_INVALID, call);                                                              \
        SAYS("upgrade the library");                                                               \
    } while (0)

TEST(a_reserve_that_is_not_zero_is_refused)
{
    struct larder *cache = cache_open("test", &(struct larder_options){.events_size = 16 * KIB});
    const struct larder_member member = {"m", 1, .reserve = {1}};
    struct larder_entry entry = {S("k"), .reserve = {1}};
    struct larder_eviction eviction = {.reserve = {1}};
    struct larder_members members = {0};
    struct larder_subscription *subscription;
    struct larder_item item;
    struct larder *other;

    REFUSED(larder_open("test", &(struct larder_options){.reserve[4] = 1}, &other));
    REFUSED(larder_open("test", &(struct larder_options){.flags = 1 << 20}, &other));
    REFUSED(larder_put(cache, S("k"), S("1"), &(struct larder_put_options){.reserve = {1}}));
    REFUSED(larder_put(cache, S("k"), S("1"), &(struct larder_put_options){.eviction = &eviction}));
    REFUSED(
        larder_incr_with(cache, S("k"), 1, &(struct larder_incr_options){.reserve = {1}}, NULL));
    REFUSED(larder_lease(cache, S("k"), NULL, 0, &(struct larder_lease_options){.reserve = {1}},
                         &item));
    REFUSED(larder_read_into(cache, S("k"), &(struct larder_buffer){.reserve = {1}}, NULL, &item));
    REFUSED(larder_read_into(cache, S("k"), &(struct larder_buffer){0},
                             &(struct larder_read_options){.reserve[1] = 1}, &item));
    REFUSED(larder_set_many(cache, &entry, 1));
    REFUSED(larder_get_many(cache, &entry, 1));
    REFUSED(larder_sadd(cache, S("k"), &member, 1, NULL));
    REFUSED(larder_sunion(cache, &member, 1, &members));
    REFUSED(larder_sinter(cache, &member, 1, &members));
    REFUSED(larder_zlexcount(cache, S("k"), &(struct larder_names){.reserve = {1}}, NULL));
    REFUSED(larder_zcount(cache, S("k"), &(struct larder_scores){.reserve = {1}}, NULL));
    REFUSED(
        larder_subscribe(cache, &(struct larder_subscribe_options){.reserve = {1}}, &subscription));
    REFUSED(larder_follow(cache, &(struct larder_upstream){.reserve = {1}}));
    REFUSED(larder_near_fill(cache, S("k"), S("1"), -1, &(struct larder_ticket){.reserve = {1}}));
    ck_assert_uint_eq(stats_of(cache).items, 0);
}
