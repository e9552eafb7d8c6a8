/* Emptying the part of an arena that a lower ceiling has no room for. */
#ifndef STORE_SHRINK_H
#define STORE_SHRINK_H

#include "store/write.h"

/* For the resizer. Withdraws segments and drops index tables, but frees no memory. */
enum larder_status shrink(struct arena *arena, uint64_t size);

#endif
