/* Changing the ceiling of an arena in use. */
#ifndef ADMIN_RESIZE_RESIZE_H
#define ADMIN_RESIZE_RESIZE_H

#include "arena/arena.h"

/* The least size that the arena can reach. */
uint64_t resize_least(struct arena *arena);

/* As larder_resize(). The path is for messages. */
enum larder_status resize(struct arena *arena, const char *path, uint64_t size);

/*
 * Lowers the ceiling a little way toward a size within reach, for about the cost of cleaning two
 * segments. Returns AGAIN until the size is reached, or LARDER_FULL if it can go no further for
 * now.
 */
enum larder_status resize_slice(struct arena *arena, const char *path, uint64_t size);

/*
 * Finishes a killed resize, and frees again the pages that late readers touched after a shrink.
 * Usually there is nothing to do, which costs a few loads.
 */
void resize_tend(struct arena *arena);

#endif
