/*
 * Finding space for a record, and a slot for its key. Upkeep (upkeep.h) normally has both ready.
 * Otherwise the write makes an effort (effort.h) of its own.
 *
 * Some free segments are a reserve for the records that the cleaner copies on, its survivors.
 * Without it, a full log could not be cleaned.
 */
#ifndef RECLAIM_SPACE_H
#define RECLAIM_SPACE_H

#include "policy/state.h"
#include "store/write.h"

#define fail_removed() fail(LARDER_NO_CACHE, "the cache was removed during the write; try it again")

/* How many segments the reserve has, in a pool of `segments`. */
unsigned space_reserve_for(const struct arena *arena, const struct policy *policy,
                           uint32_t segments);

static inline unsigned space_reserve(const struct arena *arena)
{
    return space_reserve_for(arena, policy_of(arena), log_segments(arena));
}

bool space_reserve_is_complete(struct arena *arena);

/*
 * The `filling` of a restore, in a cache that may be in use. The same items never pack the same way
 * twice, so those of a full cache may need a little more space than it had. Before such a write
 * evicts or is refused, it takes most of the reserve, and the pages that the index can spare.
 */
extern const struct filling space_overdraft;

enum larder_status space_in_log_slowly(struct write *write, size_t size, struct tail *tail);
enum larder_status space_in_index_slowly(struct write *write, uint64_t hash, struct place *place);

/* Gives a tail with space for size bytes, or AGAIN if the caller must look at its key again. */
static inline enum larder_status space_in_log(struct write *write, size_t size, struct tail *tail)
{
    if (caa_likely(log_tail(write->arena, write->lane, write->queue, write->epoch, size, tail) &&
                   !shared_load(&log_control(write->arena)->overdrawn)))
        return LARDER_OK;
    return space_in_log_slowly(write, size, tail);
}

static inline enum larder_status space_in_index(struct write *write, uint64_t hash,
                                                struct place *place)
{
    if (caa_likely(index_vacancy(write->arena, hash, CROWDED_STEPS, place)))
        return LARDER_OK;
    return space_in_index_slowly(write, hash, place);
}

#endif
