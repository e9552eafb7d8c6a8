#include "rig/sleepers.h"

#include <linux/futex.h>
#include <time.h>

#include "base/clock.h"
#include "rig/operation.h"

#define SLEEP_PROMISED (200 * MILLISECOND) /* The most that a death may delay a waiter. */

static __thread struct sleeper *falling_asleep;

/* No other caller runs meanwhile, as all share `falling_asleep`, and a death voids the sleepers. */
void sleeper_leave(const struct act *act, const struct larder_wait *wait, blocked_fn *blocked)
{
    typeof(world.before) before = world.before;

    if (!act->sleeper)
        return;
    *act->sleeper = (struct sleeper){.blocked = blocked, .key = act->key};
    falling_asleep = act->sleeper;
    world.before = NULL;
    larder_sleep(act->cache, wait, UINT64_MAX);
    world.before = before;
    falling_asleep = NULL;
}

void sleepers_verify(struct larder *cache)
{
    typeof(world.before) before = world.before;

    world.before = NULL;
    for (const struct sleeper *at = world.sleepers; at < world.sleepers + SLEEPERS; at++)
        if (at->classes && at->until > *world.now && !at->blocked(cache, at))
            ck_abort_msg("caller %td has missed its wake", at - world.sleepers);
    world.before = before;
}

uint64_t sleepers_futex(va_list args)
{
    const uint32_t *futex = va_arg(args, const uint32_t *);
    int command = va_arg(args, int);
    uint32_t seen = va_arg(args, uint32_t);
    const struct timespec *limit = va_arg(args, const struct timespec *);
    (void)va_arg(args, void *);
    uint32_t classes = va_arg(args, uint32_t);

    if (command == FUTEX_WAKE_BITSET) {
        for (unsigned i = 0; world.sleepers && i < SLEEPERS; i++)
            if (world.sleepers[i].classes & classes)
                world.sleepers[i].classes = 0;
        return 0;
    }

    uint64_t until = (uint64_t)limit->tv_sec * SECOND + (uint64_t)limit->tv_nsec / 1000;
    REQUIRE(command == FUTEX_WAIT_BITSET && classes && until - *world.now <= SLEEP_PROMISED);
    if (*futex != seen)
        return 0;
    if (!falling_asleep)
        return until - *world.now;
    falling_asleep->classes = classes;
    falling_asleep->until = until;
    return 0;
}
