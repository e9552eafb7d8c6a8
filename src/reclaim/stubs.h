/*
 * Stubs have segments of their own, which take no turn in the policy's queues. The oldest is
 * cleaned once the ring has lapped all its values, or when stubs take too much of the pool.
 */
#ifndef RECLAIM_STUBS_H
#define RECLAIM_STUBS_H

#include "reclaim/victim.h"

/* The bytes of a pool that stubs may take in the log. With their slots, that is about half. */
static inline uint64_t stubs_share(uint64_t pool)
{
    return pool / 5 * 2;
}

/*
 * A stub that nobody reads is worth less than an item that somebody does. So each item that has
 * been read, and is evicted because it cannot be spilled, costs the stubs a step of their share.
 * Each read from the disk wins a step back. So do many spills, in case the load has changed.
 */
#define STUBS_STEP 256
#define STUBS_STEP_OF_SPILL 2

void stubs_cede(const struct arena *arena, uint64_t bytes);
void stubs_regain(const struct arena *arena, uint64_t bytes);

enum pick stubs_take_oldest(struct write *write, const struct survey *survey);

/* Takes the oldest segment of stubs, if it is due. */
static inline enum pick stubs_take_victim(struct write *write, const struct survey *survey)
{
    return caa_likely(survey->best[RANK_STUBS].segment == NO_SEGMENT)
               ? PICK_NONE
               : stubs_take_oldest(write, survey);
}

#endif
