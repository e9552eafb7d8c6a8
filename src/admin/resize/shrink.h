/* Emptying the part of an arena that does not fit under a lower ceiling. Only the resizer may. */
#ifndef ADMIN_RESIZE_SHRINK_H
#define ADMIN_RESIZE_SHRINK_H

#include "arena/arena.h"

/* Withdraws segments until the rest fit in `size`. The path is for messages. */
enum larder_status shrink(struct arena *arena, const char *path, uint64_t size);

/* Does a little of that, and never waits. Returns AGAIN if there is more to do. */
enum larder_status shrink_slice(struct arena *arena, const char *path, uint64_t size);

#endif
