/* Single slices of upkeep, aimed at the key under test. */
#include "rig/operation.h"

#undef fail /* Check and the library each have one. */

#include "api/handle.h"
#include "reclaim/clean.h"
#include "reclaim/recover.h"
#include "reclaim/space.h"
#include "reclaim/sweep.h"
#include "reclaim/write.h"

/* Makes the segment of the key's record the lane's victim, if nobody is using it. */
static void take_segment_of(struct write *write, const struct key *key, enum space space,
                            enum severity severity)
{
    struct arena *arena = write->arena;
    struct verdict verdict = verdict_to_compact(arena);
    struct snapshot found;

    if (!snapshot_find(arena, key, space, &found))
        return;

    uint32_t segment = snapshot_segment(arena, &found);
    uint64_t state = segment_state(arena, segment);
    if (state_phase(state) == PHASE_OPEN)
        seal_idle_segment(write, segment, state);
    verdict.severity = severity;
    verdict.bar = severity == EVICT_NONE ? 0 : MERIT_EXEMPT - 1;
    clean_begin(write, (struct candidate){segment, segment_state(arena, segment)}, &verdict);
}

/* Goes on with the lane's victim, or else starts on the key's segment. */
static enum larder_status clean_in(struct arena *arena, struct key key, enum space space,
                                   int64_t budget, enum severity severity)
{
    struct write write;
    enum larder_status status = write_begin(&write, arena, NULL);

    if (status != LARDER_OK)
        return status;
    if (!write.lane->victim)
        take_segment_of(&write, &key, space, severity);
    if (write.lane->victim &&
        clean_slice(&write, &budget, space_reserve(arena)) == CLEANED_NO_SPACE)
        clean_finish(&write);
    store_end(&write);
    return LARDER_OK;
}

static enum larder_status clean(struct act *act, int64_t budget, enum severity severity)
{
    struct arena *arena = act->cache->arena;

    return clean_in(arena, key_make(arena, S(act->key)), SPACE_KEYS, budget, severity);
}

/* Cleans the segment of the lock's group, which is numbered as in types/lock.c. */
OPERATION(clean_lock, CHORE)
{
    struct arena *arena = act->cache->arena;
    uint8_t group = (uint8_t)(arena_hash(arena, S(act->key)) >> 16);

    return clean_in(arena, key_make(arena, &group, 1), SPACE_LOCKS, INT64_MAX, EVICT_NONE);
}

OPERATION(clean_key, CHORE | COUNTERS)
{
    return clean(act, INT64_MAX, EVICT_NONE);
}

/* Evicts whatever the policy allows. */
OPERATION(evict_key, CHORE | LOSSY)
{
    return clean(act, INT64_MAX, EVICT_COLD);
}

/* Cleans one record, and leaves the victim in the lane. */
OPERATION(slice, CHORE)
{
    return clean(act, 1, EVICT_NONE);
}

static enum larder_status slice_in_another_lane(struct act *act, enum severity severity)
{
    world.cpu ^= 1;

    enum larder_status status = clean(act, 1, severity);
    world.cpu ^= 1;
    return status;
}

/* These two leave it in the lane of another CPU. */
OPERATION(slice_elsewhere, CHORE)
{
    return slice_in_another_lane(act, EVICT_NONE);
}

OPERATION(slice_to_evict, CHORE | LOSSY)
{
    return slice_in_another_lane(act, EVICT_COLD);
}

/* Checks a few chunks, if any have been reported as orphans. */
OPERATION(sweep, CHORE)
{
    struct write write;
    enum larder_status status = write_begin(&write, act->cache->arena, NULL);

    if (status == LARDER_OK)
        sweep_slice(&write, 5 * CHECK_WORK, true);
    store_end(&write);
    return status;
}
