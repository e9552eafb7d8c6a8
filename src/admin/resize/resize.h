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
 * segments. Gives AGAIN until it is there, or LARDER_FULL if it can go no further for now.
 */
enum larder_status resize_slice(struct arena *arena, const char *path, uint64_t size);

/* Finishes what a killed resizer left, and frees again what late readers touched. Mostly free. */
void resize_tend(struct arena *arena);

#endif
