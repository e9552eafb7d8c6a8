#include "disk/maintain.h"

#include "disk/spill.h"
#include "reclaim/claims.h"
#include "reclaim/recover.h"
#include "reclaim/space.h"
#include "reclaim/write.h"
#include "waits/waits.h"

#define FREE_SHARE 16
#define PAUSE_MAX (10 * MILLISECOND)
#define GRACE SECOND /* A maintainer that sleeps as it should calls five times as often. */

bool maintainer_runs(const struct arena *arena)
{
    const struct tier *tier = tier_of(arena);
    uint64_t maintainer = shared_load(&tier->maintainer);

    return maintainer && clock_now() < shared_load(&tier->maintained_until) &&
           liveness_alive(&arena->liveness, maintainer);
}

static void note_slow(struct tier *tier, uint64_t rounds)
{
    shared_store(maintainer_slow, &tier->slow_round, rounds + 1);
}

void maintainer_await(struct arena *arena, uint64_t more)
{
    struct tier *tier = tier_of(arena);
    uint64_t first = shared_load(&tier->rounds), until = clock_now() + PAUSE_MAX;

    for (unsigned tried = 0; !claims_needless(arena, more); tried++) {
        uint64_t rounds = shared_load(&tier->rounds);

        if (shared_load(&tier->slow_round) == rounds + 1)
            return;
        if (clock_now() >= until) {
            if (rounds == first)
                note_slow(tier, rounds);
            return;
        }
        wake(arena, HASH_OF_UPKEEP);
        clock_back_off(MIN(tried, 4));
    }
}

static void stand_until(struct arena *arena, uint64_t time)
{
    shared_store(maintainer_name, &tier_of(arena)->maintainer, arena_token(arena));
    shared_store(maintainer_date, &tier_of(arena)->maintained_until, time);
}

/* Writers wake it once they have used a quarter of what it keeps free. */
static void ask_to_be_woken(struct arena *arena, unsigned more, struct larder_wait *wait)
{
    shared_store(maintainer_ask, &tier_of(arena)->wake_below,
                 space_reserve(arena) + upkeep_spares(log_segments(arena)) + more - more / 4);
    wait_start(arena, wait);
    wait_for(arena, wait, HASH_OF_UPKEEP);
}

/* Gives LARDER_MISS if it has found nothing to do. */
static enum larder_status take_round(struct arena *arena, unsigned more)
{
    struct tier *tier = tier_of(arena);
    uint64_t began = clock_now(), rounds = shared_load(&tier->rounds) + 1;
    bool spilled = spill_batch(arena, layout_bytes(&arena->layout, more));
    struct write write;
    enum larder_status status = write_begin(&write, arena, NULL);

    if (status == LARDER_OK && !upkeep_ahead(&write, more, BATCH_BYTES / WORK_UNIT) && !spilled)
        status = LARDER_MISS;
    store_end(&write);
    if (clock_now() - began > PAUSE_MAX || (status != LARDER_OK && !claims_needless(arena, 0)))
        note_slow(tier, rounds);
    shared_store(maintainer_round, &tier->rounds, rounds);
    return status;
}

/* While a slow disk holds the maintainer up, writers must not take over, and be held up too. */
enum larder_status maintain(struct arena *arena, uint64_t budget, struct larder_wait *wait)
{
    unsigned more = log_segments(arena) / FREE_SHARE;
    enum larder_status status = arena_need_token(arena);

    if (status != LARDER_OK)
        return status;
    if (wait)
        stand_until(arena, UINT64_MAX);
    for (uint64_t rounds = MAX(budget / BATCH_BYTES, 1); status == LARDER_OK && rounds; rounds--)
        status = take_round(arena, more);
    if (status == LARDER_MISS)
        recover_all(arena);
    if (wait && status != LARDER_OK) {
        ask_to_be_woken(arena, more, wait);
        if (status == LARDER_MISS)
            status = take_round(arena, more);
    }
    if (wait)
        stand_until(arena, clock_now() + GRACE);
    return status;
}
