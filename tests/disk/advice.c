/* What larder_advise_disk() predicts is what a real tier then gives. */
#include "disk/tiered.h"

#define READS 30000

/* Each key is as likely as the next, so the hit ratio is about the share of them that fits. */
static double play(struct larder *cache, uint64_t keys, size_t length)
{
    uint64_t seed = 1, hits = 0;

    for (int read = 0; read < READS; read++) {
        uint64_t n = draw(&seed) % keys;

        if (item_get(cache, n))
            hits++;
        else
            OK(item_set(cache, n, length, HOUR_MS));
    }
    return (double)hits / READS;
}

static struct larder_disk_advice advice_for(struct larder *cache, uint64_t disk_size)
{
    struct larder_disk_advice advice;

    OK(larder_advise_disk(cache, disk_size, &advice));
    return advice;
}

TEST(the_gain_of_a_disk_and_the_loss_of_one_are_predicted)
{
    struct larder *plain = cache_open("plain", &(struct larder_options){.size = 2 * MIB});
    struct larder *tiered = tiered_new(2 * MIB, 8 * MIB, NULL);
    struct larder_advice advice;

    EXPECT(LARDER_MISS, larder_advise_disk(plain, MIB, &(struct larder_disk_advice){0}));

    double without = play(plain, 4000, PAGE), with = play(tiered, 4000, PAGE);
    ck_assert_double_gt(with, without + 0.3);
    ck_assert_double_eq_tol(advice_for(plain, 8 * MIB).hit_ratio, with, 0.12);
    ck_assert_double_eq_tol(advice_for(tiered, 0).hit_ratio, without, 0.12);
    ck_assert_double_eq_tol(advice_for(plain, 0).hit_ratio, without, 1e-9);
    ck_assert_double_eq_tol(advice_for(tiered, 8 * MIB).hit_ratio, with, 1e-9);
    ck_assert(!advice_for(plain, 8 * MIB).at_least && advice_for(plain, 100 * MIB).at_least);
    ck_assert_uint_lt(advice_for(plain, 1000 * MIB).usable, 80 * MIB);

    /* With the disk, a quarter of the memory would cost only a few of the hits. */
    OK(larder_advise(tiered, &advice));
    ck_assert_double_gt(advice.points[0].hit_ratio, with * 0.7);
}

TEST(a_disk_gains_nothing_for_short_values)
{
    struct larder *cache = cache_new(MIB, NULL);
    double ratio = play(cache, 4000, 900);

    ck_assert_double_eq_tol(advice_for(cache, 8 * MIB).hit_ratio, ratio, 1e-9);
    ck_assert_uint_eq(advice_for(cache, 8 * MIB).usable, 0);
}
