#include "policy/state.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/random.h"
#include "policy/ghosts.h"

const struct region_spec policy_control_region = {2, PLACE_KEPT,
                                                  .fixed = sizeof(struct policy_control)};

#define WEIGHT_MAX 32 /* One queue's ghost weighs at most about this many of the other's. */

static uint32_t segments_per_tick(const struct arena *arena)
{
    return MAX(log_segments(arena) / 64, 1);
}

unsigned policy_tick_at(const struct arena *arena, uint64_t sequence)
{
    uint64_t word = shared_load(&policy_control(arena)->tick), per = segments_per_tick(arena);

    return (uint8_t)(word - (less(word >> 8, sequence) + per - 1) / per);
}

/* The tick counts on from the last one, so that it does not jump when the log is resized. */
void policy_advance(struct arena *arena)
{
    struct policy_control *control = policy_control(arena);
    uint64_t word = shared_load(&control->tick), per = segments_per_tick(arena);
    uint64_t ticks = less(log_sequence(arena), word >> 8) / per;

    if (ticks)
        (void)shared_cas(policy_tick, &control->tick, word,
                         ((word >> 8) + ticks * per) << 8 | (uint8_t)(word + ticks));

    unsigned settled = WARMTH_READ | policy_of(arena)->meter->settled(policy_tick(arena));
    if (!policy_settled(arena, settled))
        shared_store(policy_settle, &control->settled, settled);
}

void policy_discount_segment(struct arena *arena)
{
    uint64_t *tick = &policy_control(arena)->tick, word = shared_load(tick);

    (void)shared_cas(policy_tick, tick, word, word + (1 << 8));
}

void policy_set_tick(struct arena *arena, unsigned tick)
{
    shared_store(policy_tick, &policy_control(arena)->tick,
                 log_sequence(arena) << 8 | (uint8_t)tick);
    policy_advance(arena);
}

unsigned policy_use(const struct arena *arena, unsigned heat, uint64_t state)
{
    struct moment moment = {
        .tick = policy_tick(arena),
        .young = state_phase(state) == PHASE_OPEN ||
                 log_sequence(arena) - state_sequence(state) <= log_segments(arena) / 128,
        .dice = random_below(UINT32_MAX),
    };

    return policy_of(arena)->meter->hit(heat, moment);
}

/* Probation's target plus a change. It starts at 1/4 of the log, and stays from 1/10 to 3/4. */
static uint64_t target_within(const struct arena *arena, int64_t change)
{
    int64_t log = (int64_t)layout_bytes(&arena->layout, log_segments(arena));
    int64_t target = (int64_t)MIN(shared_load(&policy_control(arena)->target), (uint64_t)log);

    target = (target ? target : log / 4) + change;
    return (uint64_t)MAX(log / 10, MIN(target, log * 3 / 4));
}

/*
 * A key that returns was evicted too soon, so the queue that it left should be longer. As in ARC,
 * the rarer that queue's ghosts are, the more one of them weighs.
 */
unsigned policy_admit(struct arena *arena, uint64_t hash, uint64_t bytes)
{
    const uint64_t *ghosts = policy_control(arena)->ghosts;
    unsigned queue;

    if (!ghost_find(index_home(arena, hash), hash, &queue))
        return QUEUE_PROBATION;

    uint64_t alike = (uint32_t)shared_load(&ghosts[queue]);
    uint64_t others = (uint32_t)shared_load(&ghosts[!queue]);
    uint64_t least = (alike + others) / WEIGHT_MAX + 1;
    int64_t change = (int64_t)(4 * bytes * MAX(others, least) / MAX(alike, least));
    uint64_t target = target_within(arena, queue == QUEUE_PROBATION ? change : -change);
    if (target != shared_load(&policy_control(arena)->target))
        shared_store(policy_target, &policy_control(arena)->target, target);
    return QUEUE_MAIN;
}

/* Once the counts pass what the index can remember, both are halved. */
void policy_count_ghosts(struct arena *arena, unsigned queue, uint64_t count)
{
    uint64_t *ghosts = policy_control(arena)->ghosts;
    uint64_t most = (uint64_t)table_pages(arena, generation_of(index_shape(arena))) *
                    page_buckets(arena) * GHOSTS_PER_BUCKET;
    uint64_t alike = shared_load(&ghosts[queue]) + count, others = shared_load(&ghosts[!queue]);

    if (alike + others > MIN(most, UINT32_MAX)) {
        alike /= 2;
        shared_store(policy_count_ghosts, &ghosts[!queue], others / 2);
    }
    shared_store(policy_count_ghosts, &ghosts[queue], alike);
}

/* Compares shares of the sealed segments, as the index takes a share of the pool too. */
static bool probation_over_target(const struct arena *arena, const uint32_t *sealed)
{
    return (uint64_t)sealed[QUEUE_PROBATION] * log_segments(arena) >
           (target_within(arena, 0) >> arena->layout.shift) *
               (sealed[QUEUE_PROBATION] + sealed[QUEUE_MAIN]);
}

struct candidate policy_victim(struct arena *arena, const struct policy *policy,
                               const struct survey *survey)
{
    const struct candidate *oldest = &survey->best[RANK_OLDEST];
    bool timed_only = policy->scope == SCOPE_TIMED;

    if (policy->scope == SCOPE_NONE)
        return (struct candidate){NO_SEGMENT, 0};
    switch (policy->order) {
    case ORDER_RANDOM:
        return survey_random(arena, survey, timed_only);
    case ORDER_SOONEST:
        return survey->best[RANK_SOONEST];
    case ORDER_TWO_QUEUES:
        /* Otherwise age decides, so that items in main last for a whole lap of the log. */
        if (oldest[QUEUE_PROBATION].segment != NO_SEGMENT &&
            probation_over_target(arena, survey->sealed))
            return oldest[QUEUE_PROBATION];
        break;
    case ORDER_OLDEST:
        break;
    }
    return survey_oldest(survey, timed_only);
}

/* A sample may miss the few cold items, so the cut rises only gradually while victims free enough.
 */
static uint64_t steady_cut(const struct arena *arena, uint64_t quartile, unsigned round)
{
    uint64_t *last = &policy_control(arena)->cut, before = shared_load(last);
    uint64_t cut = before ? MIN(quartile, before + round / 4) : quartile;

    if (cut != UINT64_MAX && cut + 1 != before)
        shared_store(policy_cut, last, cut + 1);
    return cut;
}

/*
 * When evicting by deadline, the quartile may include long TTLs while a few short ones remain. So
 * start near the soonest deadline, and raise the cut with each round that frees too little.
 */
uint64_t policy_cut(const struct arena *arena, const struct policy *policy, uint64_t quartile,
                    uint32_t victim, unsigned round)
{
    if (policy->order != ORDER_SOONEST)
        return steady_cut(arena, quartile, round);

    uint64_t soonest = shared_load(&segment_at(arena, victim)->expired_by[0]), now = clock_now();
    uint64_t step = soonest > now ? (soonest - now) / 4 : 0;
    if (quartile <= soonest)
        return soonest;
    return step < (quartile - soonest) / (round + 1) ? soonest + step * (round + 1) : quartile;
}
