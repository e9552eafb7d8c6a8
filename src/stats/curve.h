/*
 * From the depths at which keys are read again, to the hit ratio at other sizes.
 *
 * Under LRU a read hits if its depth is below the size. Other policies keep some deeper keys and
 * lose some shallower ones, so the real cache is asked: for each depth, how many reads did hit. A
 * cache twice as large is then taken to do as well at twice the depth.
 *
 * That holds only of a cache that evicts. One that holds the whole stack hits at any depth.
 */
#ifndef STATS_CURVE_H
#define STATS_CURVE_H

#include "stats/stack.h"

/* Policies treat a key that has been reused before differently, so it is counted apart. */
void curve_count(struct arena *arena, bool reused, struct depth depth, bool hit, uint64_t weight);

/* Halves the counts once an hour, and starts over if the size or the policy has changed. */
void curve_tend(struct arena *arena, uint64_t now);

/* Fills in the points and the reads. Returns false if there were none. */
bool curve_advise(const struct arena *arena, struct larder_advice *advice);

#endif
