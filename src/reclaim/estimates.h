/* What the cleaner learns of the whole cache from small samples. The results are advisory. */
#ifndef RECLAIM_ESTIMATES_H
#define RECLAIM_ESTIMATES_H

#include "policy/state.h"

/* The lower quartile of the evictable items' worth. */
uint64_t estimate_quartile(struct arena *arena, const struct policy *policy);

/* The same for half of them. */
uint64_t estimate_median(struct arena *arena, const struct policy *policy);

/*
 * Samples the index for a segment with a dead process's lease, or gives NO_SEGMENT. Rare leases may
 * be missed.
 */
struct candidate find_dead_leases(struct arena *arena);

/* Takes whatever samples the policy's census wants now. */
void advance_census(struct arena *arena);

#endif
