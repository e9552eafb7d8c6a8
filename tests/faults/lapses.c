/* A reader of a near cache is stopped at each of its loads, while the link goes down and comes up.
 */
#include "base/clock.h"
#include "faults/victim.h"
#include "rig/stage.h"
#include "support/workers.h"

/* More loads than one read makes. Also the number of reads, so that each load is reached. */
#define LOADS 30
#define BOUND_MS 1000

static void renew(struct larder *cache)
{
    OK(larder_link_renew(cache, larder_link_clock()));
}

static struct larder *following_everything(void)
{
    struct larder *cache = stage_begin(1, "adaptive");

    trial_begin();
    OK(larder_set_sampling(cache, false));
    OK(larder_follow(cache, &(struct larder_upstream){.bound_ms = BOUND_MS}));
    renew(cache);
    return cache;
}

static void miss_near(struct larder *cache)
{
    struct larder_ticket ticket;
    char value[8];

    for (unsigned i = 0; i < LOADS; i++)
        EXPECT(LARDER_MISS, larder_near_get(cache, 0, S("k"), value, sizeof value, NULL, &ticket));
}

TEST_EACH(a_stopped_reader_never_takes_a_local_value_for_a_copy, LOADS)
{
    struct larder *cache = following_everything();
    pid_t reader =
        victim_call(cache, miss_near, (struct fault){READING, (unsigned)_i + 1, SIGSTOP});

    OK(larder_unfollow(cache));
    OK(larder_set(cache, S("k"), S("local"), 0));
    victim_resume(reader);
    ck_assert_str_eq(text_of(cache, "k"), "local");
}

static void miss(struct larder *cache)
{
    for (unsigned i = 0; i < LOADS; i++)
        ck_assert_str_eq(text_of(cache, "k"), "(miss)");
}

TEST_EACH(a_new_heartbeat_never_vouches_for_a_lapsed_copy, LOADS)
{
    struct larder *cache = following_everything();

    OK(larder_set(cache, S("k"), S("old"), 0));
    ck_assert_str_eq(text_of(cache, "k"), "old");
    *world.now += MILLISECOND * BOUND_MS * 2;

    pid_t reader = victim_call(cache, miss, (struct fault){READING, (unsigned)_i + 1, SIGSTOP});
    renew(cache);
    victim_resume(reader);
}
