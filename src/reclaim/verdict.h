/*
 * How a victim's live items are judged. A struct verdict (log/lane.h) has:
 *
 * policy    The number of the policy that it was made under.
 * severity  An enum severity.
 * cut       Items that are worth no more than this are cold.
 * spares    The bits of enum spare.
 * aside     The survivors go to a tail of their own.
 * bar       Items of no more merit than this are evicted. The older a stub, the less its merit.
 *
 * With keeps_spillable, a spiller has been through the victim, so a value that it could have taken
 * has turned cold only since. That one is copied on, to be spilled in its next turn.
 */
#ifndef RECLAIM_VERDICT_H
#define RECLAIM_VERDICT_H

#include "policy/state.h"
#include "store/snapshot.h"

/* Units of work for finding out whether a chunk or a lease is still needed. */
#define CHECK_WORK 8

/* Which live items are evicted, of those that the policy allows. A live holder's lease never is. */
enum severity {
    EVICT_NONE,
    EVICT_COLD,    /* The cold ones. The others age. */
    EVICT_COLDEST, /* Those up to the bar. The victim is out of turn, so the others do not age. */
    EVICT_SMALL,   /* All but warm values of many segments. Leases lose their stale values. */
    EVICT_ALL,
};

#define MERIT_COLD 0
#define MERIT_SPARED 1 /* Cold, but it gets another lap of the log. */
#define MERIT_WARM 2   /* Plus its worth beyond the cut. */
#define MERIT_EXEMPT UINT64_MAX

static inline struct verdict verdict_to_compact(const struct arena *arena)
{
    return (struct verdict){.policy = (uint16_t)(policy_of(arena) - policies)};
}

/* A `recent` item has had too little time to be used. */
static inline uint64_t merit_of(const struct verdict *verdict, unsigned tick,
                                const struct record *item, unsigned warmth, bool recent)
{
    unsigned heat = warmth & WARMTH_HEAT;

    if (caa_unlikely(record_is_stub(item)))
        return MERIT_WARM + (record_stub(item).position & ~ON_DISK_MARK);
    if (spares_untimed(verdict->spares, item, heat))
        return MERIT_EXEMPT;

    uint64_t worth =
        policies[verdict->policy].meter->worth(heat, tick, item->field[FIELD_DEADLINE]);
    if (worth > verdict->cut)
        return MERIT_WARM + MIN(worth - verdict->cut, INT64_MAX);
    return recent || spares_cold(verdict->spares, item, heat) ? MERIT_SPARED : MERIT_COLD;
}

/*
 * Is a head much newer than its chunk, whose segment has this state? One that was just moved or
 * rewritten looks cold, so do not evict it yet for an old chunk.
 */
static inline bool much_newer(const struct arena *arena, const struct snapshot *head,
                              uint64_t state)
{
    uint64_t head_sequence = state_sequence(segment_state(arena, snapshot_segment(arena, head)));

    return 2 * head_sequence > state_sequence(state) + log_sequence(arena) + 1;
}

#endif
