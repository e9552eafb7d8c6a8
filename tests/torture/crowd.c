/* Far more workers than lanes or processors. The kernel stops them in mid-write all the time. */
#include "support/cache.h"
#include "support/workers.h"

#define CROWD 500
#define WRITES 500

static void write_much(struct larder *cache, unsigned number)
{
    uint64_t seed = number;

    for (unsigned i = 0; i < WRITES; i++) {
        uint64_t item = draw(&seed) % 5000;

        OK(item_set(cache, item, item % 100 ? 20 + item % 900 : 20 * KIB, 0));
        item_get(cache, draw(&seed) % 5000);
    }
}

TEST(five_hundred_busy_workers_on_the_smallest_cache_are_never_refused)
{
    struct larder *cache = cache_new(MIB, NULL);

    workers_run(CROWD, write_much, cache);
    ck_assert_uint_eq(stats_of(cache).writes, CROWD * WRITES);
    ck_assert_uint_eq(stats_of(cache).refused_busy, 0);
    assert_sound(cache);
}
