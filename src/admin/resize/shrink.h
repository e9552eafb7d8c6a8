/* Emptying the part of an arena that does not fit under a lower ceiling. */
#ifndef ADMIN_RESIZE_SHRINK_H
#define ADMIN_RESIZE_SHRINK_H

#include "reclaim/write.h"

/* For the resizer. Withdraws segments and drops index tables, but frees no memory. */
enum larder_status shrink(struct arena *arena, uint64_t size);

/* Would shrink() drop an index table that has keys, which are then evicted whatever their heat? */
bool shrink_drops_keys(struct arena *arena, uint64_t size);

/* False if the policy evicts nothing and the items would not fit. Reads no item. */
bool shrink_may_fit(struct arena *arena, uint64_t size, unsigned tables);

/* Withdraws segments until only `segments` are left. With `release`, frees the memory of each. */
enum larder_status shrink_log(struct arena *arena, uint32_t segments, bool release);

#endif
