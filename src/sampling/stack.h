/*
 * An approximate LRU stack of the sampled keys, which keeps only byte totals, in 64 layers. Time is
 * divided into eras. Each key records the era of its last use, and each layer the first era that it
 * covers. A key's depth is the bytes used since its last use, which is the size of the smallest LRU
 * cache that would still hold it.
 *
 * When the top layer has a 32nd of the unit below, a new era starts. To free a layer for it, the
 * two neighbours whose merging loses the least precision are merged, so layers are thicker the
 * deeper they lie.
 */
#ifndef SAMPLING_STACK_H
#define SAMPLING_STACK_H

#include "log/tier.h"

#define ERA_BITS 24
#define STACK_SIZES 16 /* The stack's depth, as a multiple of its unit. */
#define DEPTH_UNKNOWN UINT64_MAX

/* The cache's size or, with a large disk tier, up to 32 times that. */
static inline uint64_t stack_unit(const struct arena *arena)
{
    uint64_t size = arena_size(arena);

    return MIN(MAX((size + tier_size(arena)) / 4, size), 32 * size);
}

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
