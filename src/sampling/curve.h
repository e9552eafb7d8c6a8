/*
 * The miss ratio curve: estimates the hit ratio at other sizes from reuse depths (stack.h).
 *
 * Under LRU, a read hits if its depth is below the cache's size. Other policies do somewhat better
 * or worse, so only the curve's shape comes from LRU. In a larger cache, the real misses are
 * assumed to fall by the same fraction as LRU's misses. In a smaller one, the real hits are assumed
 * to fall by the same fraction as LRU's hits.
 *
 * With a disk tier, long strings have both the memory and the disk, and other items the memory that
 * the stubs leave.
 */
#ifndef SAMPLING_CURVE_H
#define SAMPLING_CURVE_H

#include "arena/arena.h"

/* `string_bytes` is the size of the item that was read, or 0 if it is a collection. */
void curve_count(struct arena *arena, uint64_t depth, bool hit, uint64_t weight,
                 uint64_t string_bytes);

/* Halves the counts once an hour, and starts over if a size or the policy has changed. */
void curve_tend(struct arena *arena, uint64_t now);

/*
 * Fills in the points and the reads. Returns false if there have been no reads at this size and
 * policy.
 */
bool curve_advise(const struct arena *arena, struct larder_advice *advice);

bool curve_advise_disk(const struct arena *arena, uint64_t disk_size,
                       struct larder_disk_advice *advice);

#endif
