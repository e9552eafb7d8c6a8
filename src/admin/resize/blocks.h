/* The memory of the pool's blocks. Only the resizer calls these. The path is for messages. */
#ifndef ADMIN_RESIZE_BLOCKS_H
#define ADMIN_RESIZE_BLOCKS_H

#include "admin/resize/budget.h"

/* Is this a place for a segment, with none in it? */
bool block_is_vacant(struct arena *arena, uint32_t block);

enum larder_status blocks_reserve(struct arena *arena, const char *path, uint32_t first,
                                  uint32_t end);
void blocks_release(struct arena *arena, uint32_t first, uint32_t end);

/* Frees every block that holds nothing. */
void blocks_release_needless(struct arena *arena);

/* Moves the pool's end. Blocks that this adds have their table entries, and those it drops are
 * vacant. */
void blocks_end_at(struct arena *arena, uint32_t end);

/*
 * Makes `size` the ceiling, and adds the segments that it allows. The arena must not have more than
 * those already.
 */
enum larder_status blocks_provide(struct arena *arena, const char *path, uint64_t size);

#endif
