/*
 * Finding space. Whichever writer needs some cleans, one segment at a time: first segments with
 * many dead or expired bytes, then the policy's victims, and last any with something to gain.
 *
 * Some free segments are a reserve for the records that the cleaner copies on, its survivors.
 * Without it, a full log could not be cleaned.
 */
#ifndef RECLAIM_SPACE_H
#define RECLAIM_SPACE_H

#include "policy/state.h"
#include "store/write.h"

#define fail_removed() fail(LARDER_NO_CACHE, "the cache was removed during the write; try it again")

/* What one search for space has tried. Starts zeroed. */
struct effort {
    size_t size;   /* Of the record that needs the space. */
    bool gentle;   /* Give up rather than wait or try the last resorts. */
    bool gathered; /* The idle lanes' open segments have been sealed. */
    bool starved;  /* The last victim's survivors found no space. */
    unsigned rounds, evictions, retries;
    struct patience patience;
};

/* How many segments the reserve has, in a log of `segments`. */
unsigned space_reserve(const struct arena *arena, const struct policy *policy, uint32_t segments);

/* Takes one step toward freeing space. LARDER_OK only means that it is worth looking again. */
enum larder_status space_reclaim(struct write *write, struct effort *effort);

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

/*
 * If an insert must probe more steps than this, the index is crowded. One cleaning frees a
 * segment's worth of slots, so the limit grows with the segment: the index then stays about 7/8
 * full.
 */
static inline unsigned crowded_steps(const struct arena *arena)
{
    return arena->layout.shift - 4;
}

static inline enum larder_status space_in_index(struct write *write, uint64_t hash,
                                                struct place *place)
{
    if (caa_likely(index_vacancy(write->arena, hash, crowded_steps(write->arena), place)))
        return LARDER_OK;
    return space_in_index_slowly(write, hash, place);
}

#endif
