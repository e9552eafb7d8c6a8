/* What the cleaner learns of the whole cache from small samples. All of it is advice. */
#ifndef RECLAIM_ESTIMATES_H
#define RECLAIM_ESTIMATES_H

#include "policy/state.h"

/* The worth that a quarter of the evictable items do not pass. */
uint64_t estimate_quartile(struct arena *arena, const struct policy *policy);

/* A segment with a lease of a dead process, or NO_SEGMENT. It is found if there are many. */
struct candidate find_dead_leases(struct arena *arena);

/* Takes whatever samples the policy's census wants now. */
void advance_census(struct arena *arena);

#endif
