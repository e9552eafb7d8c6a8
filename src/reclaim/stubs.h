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

enum pick stubs_take_oldest(struct write *write, const struct survey *survey);

/* Takes the oldest segment of stubs, if it is due. */
static inline enum pick stubs_take_victim(struct write *write, const struct survey *survey)
{
    return caa_likely(survey->best[RANK_STUBS].segment == NO_SEGMENT)
               ? PICK_NONE
               : stubs_take_oldest(write, survey);
}

#endif
