/*
 * An approximate LRU stack of the sampled keys, which keeps only byte totals, in 64 layers. Time is
 * divided into eras. Each key records the era of its last use, and each layer the first era that it
 * covers. A key's depth is the bytes used since its last use, which is the size of the smallest LRU
 * cache that would still hold it.
 *
 * When the top layer has a 32nd of the cache's size, a new era starts. To free a layer for it, the
 * two neighbours whose merging loses the least precision are merged, so layers are thicker the
 * deeper they lie.
 */
#ifndef SAMPLING_STACK_H
#define SAMPLING_STACK_H

#include "arena/arena.h"

#define ERA_BITS 24
#define STACK_SIZES 16 /* The stack's depth, as a multiple of the cache's size. */
#define DEPTH_UNKNOWN UINT64_MAX

uint32_t stack_era(const struct arena *arena);

/* Takes bytes out of an era's layer, and returns their depth. */
uint64_t stack_pull(struct arena *arena, uint32_t era, uint64_t bytes);

/*
 * Is a key last used in `era` still on top? A key that fills a layer by itself starts the next era,
 * so it is allowed to be one era old.
 */
bool stack_on_top(const struct arena *arena, uint32_t era, uint64_t bytes);

void stack_push(struct arena *arena, uint64_t bytes);

#endif
