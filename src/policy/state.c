#include "policy/state.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/random.h"
#include "policy/ghosts.h"

const struct region_spec policy_control_region = {1, PLACE_KEPT,
                                                  .fixed = sizeof(struct policy_control)};

static uint32_t segments_per_tick(const struct arena *arena)
{
    return MAX(log_segments(arena) / 64, 1);
}

unsigned policy_tick_at(const struct arena *arena, uint64_t sequence)
{
    return (uint8_t)(sequence / segments_per_tick(arena));
}

void policy_advance(struct arena *arena)
{
    struct policy_control *control = policy_control(arena);
    unsigned tick = policy_tick_at(arena, log_sequence(arena));
    unsigned settled = WARMTH_READ | policy_of(arena)->meter->settled(tick);

    if (shared_load(&control->tick) != tick)
        shared_store(policy_tick, &control->tick, tick);
    if (!policy_settled(arena, settled))
        shared_store(policy_settle, &control->settled, settled);
}

void policy_set_tick(struct arena *arena, unsigned tick)
{
    uint64_t ticks = (uint8_t)(tick - policy_tick_at(arena, log_sequence(arena)));

    shared_add(log_sequence, &log_control(arena)->sequence, ticks * segments_per_tick(arena));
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
    struct ghost_hit found;

    if (!ghost_take(arena, hash, &found))
        return QUEUE_PROBATION;

    int64_t change = (int64_t)(4 * bytes * found.others / found.alike);
    uint64_t target = target_within(arena, found.queue == QUEUE_PROBATION ? change : -change);
    if (target != shared_load(&policy_control(arena)->target))
        shared_store(policy_target, &policy_control(arena)->target, target);
    return QUEUE_MAIN;
}

unsigned policy_requeue(const struct policy *policy, unsigned queue, bool timed)
{
    if (policy->scope == SCOPE_TIMED)
        return timed ? QUEUE_TIMED : QUEUE_UNTIMED;
    return policy->order == ORDER_TWO_QUEUES ? queue : 0;
}

/* Compares shares of the sealed segments, as tiny items fill the index long before the log. */
static bool probation_over_target(const struct arena *arena, const uint32_t *sealed)
{
    return (uint64_t)sealed[QUEUE_PROBATION] * log_segments(arena) >
           (target_within(arena, 0) >> arena->layout.shift) *
               (sealed[QUEUE_PROBATION] + sealed[QUEUE_MAIN]);
}

struct candidate policy_victim(struct arena *arena, const struct policy *policy,
                               const struct survey *survey)
{
    const struct candidate *oldest = survey->oldest;

    if (policy->scope == SCOPE_NONE)
        return (struct candidate){NO_SEGMENT, 0, 0};
    switch (policy->order) {
    case ORDER_RANDOM:
        return survey->random;
    case ORDER_SOONEST:
        return survey->soonest;
    case ORDER_TWO_QUEUES:
        ghosts_fit(arena, survey->items);
        /* Otherwise age decides, so that items in main last for a whole lap of the log. */
        if (oldest[QUEUE_PROBATION].segment != NO_SEGMENT &&
            probation_over_target(arena, survey->sealed))
            return oldest[QUEUE_PROBATION];
        break;
    case ORDER_OLDEST:
        break;
    }
    return survey_oldest(survey);
}

/*
 * When evicting by deadline, the quartile may include long TTLs while a few short ones remain. So
 * start near the soonest deadline, and raise the cut with each round that frees too little.
 */
uint64_t policy_cut(const struct policy *policy, uint64_t quartile, const struct candidate *victim,
                    unsigned round)
{
    if (policy->order != ORDER_SOONEST)
        return quartile;

    uint64_t soonest = victim->score, now = clock_now();
    uint64_t step = soonest > now ? (soonest - now) / 4 : 0;
    if (quartile <= soonest)
        return soonest;
    return step < (quartile - soonest) / (round + 1) ? soonest + step * (round + 1) : quartile;
}
