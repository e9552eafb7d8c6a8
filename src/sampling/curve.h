/*
 * From the depths at which keys are read again, to the hit ratio at other sizes.
 *
 * Under LRU a read hits if its depth is below the size. Other policies do somewhat better or worse,
 * so only the shape is LRU's: the real misses are taken to fall with the size by as large a share
 * as LRU's would, and the real hits likewise in a smaller cache.
 */
#ifndef SAMPLING_CURVE_H
#define SAMPLING_CURVE_H

#include "arena/arena.h"

void curve_count(struct arena *arena, uint64_t depth, bool hit, uint64_t weight);

/* Halves the counts once an hour, and starts over if the size or the policy has changed. */
void curve_tend(struct arena *arena, uint64_t now);

/* Fills in the points and the reads. Returns false if there were none. */
bool curve_advise(const struct arena *arena, struct larder_advice *advice);

#endif
