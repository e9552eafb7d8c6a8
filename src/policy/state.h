/* The policy in force, and its state in the arena. The state is advisory, so races are harmless. */
#ifndef POLICY_STATE_H
#define POLICY_STATE_H

#include "index/slot.h"
#include "log/survey.h"
#include "policy/census.h"

enum { REGION_POLICY_CONTROL = 2 };
extern const struct region_spec policy_control_region;

struct policy_control {
    uint64_t settled; /* The warmth that a hit leaves as it is, so that most hits write nothing. */
    uint64_t tick;    /* In the low byte. Above it, the log's sequence when that tick began. */
    alignas(2 * CACHE_LINE) uint64_t target; /* The bytes that probation should have. */
    uint64_t spares;                         /* The last census's result: see census.h. */
    uint64_t cut;                            /* The last cut plus one, or 0. */
    uint64_t ghosts[QUEUES]; /* About how many of the ghosts have left each queue. */
    struct census census;    /* The census that is under way. */
};

static inline struct policy_control *policy_control(const struct arena *arena)
{
    return arena->region[REGION_POLICY_CONTROL];
}

/* In the header's policy, from before it first has a disk tier: see admin/set_policy.c. */
#define POLICY_GUARDED (UINT64_C(1) << 32)

static inline const struct policy *policy_of(const struct arena *arena)
{
    uint64_t number = shared_load(&arena_header(arena)->policy) % POLICY_GUARDED;

    return &policies[number < POLICY_COUNT ? number : 0];
}

static inline unsigned policy_tick(const struct arena *arena)
{
    return (uint8_t)shared_load(&policy_control(arena)->tick);
}

static inline bool policy_settled(const struct arena *arena, unsigned warmth)
{
    return warmth == shared_load(&policy_control(arena)->settled);
}

/* About the tick at which the log had this sequence. */
unsigned policy_tick_at(const struct arena *arena, uint64_t sequence);

/* Brings the tick up to date, after a segment is opened or the policy changed. */
void policy_advance(struct arena *arena);

/*
 * Leaves a segment that was opened for survivors out of the tick. Only new writes age items, or
 * the laps of copying in a shrink would wrap the tick, and the oldest items would look new.
 */
void policy_discount_segment(struct arena *arena);

/* Sets the tick, so that heat from another arena stays valid. */
void policy_set_tick(struct arena *arena, unsigned tick);

/* The heat of an item after a use, given the state of its segment. */
unsigned policy_use(const struct arena *arena, unsigned heat, uint64_t state);

/* Probation or main, for a copy of about `bytes` bytes under a key that the cache does not hold. */
unsigned policy_admit(struct arena *arena, uint64_t hash, uint64_t bytes);

/* Counts ghosts that the cleaner has left. */
void policy_count_ghosts(struct arena *arena, unsigned queue, uint64_t count);

/* The queue for a record under this policy. `queue` is the one that ORDER_TWO_QUEUES would use. */
static inline unsigned policy_requeue(const struct policy *policy, unsigned queue, bool timed)
{
    if (policy->scope == SCOPE_TIMED)
        return timed ? QUEUE_TIMED : QUEUE_UNTIMED;
    return policy->order == ORDER_TWO_QUEUES ? queue : 0;
}

/* The segment to evict from, or NO_SEGMENT. */
struct candidate policy_victim(struct arena *arena, const struct policy *policy,
                               const struct survey *survey);

/* The worth up to which a victim's items are evicted. `round` counts the victims that freed little.
 */
uint64_t policy_cut(const struct arena *arena, const struct policy *policy, uint64_t quartile,
                    uint32_t victim, unsigned round);

#endif
