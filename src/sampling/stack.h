/*
 * An LRU stack of the sampled keys, of which only the bytes are kept, in 64 layers. A key knows in
 * which era it was last used, and a layer the first era that it is for. The depth of a key, the
 * bytes used since it was, is the size of the least LRU cache that would still have it.
 *
 * When the top layer has a 32nd of the cache's size, a new era starts. The two layers that matter
 * least apart are merged to make room for it, so layers are thicker the deeper they lie.
 */
#ifndef SAMPLING_STACK_H
#define SAMPLING_STACK_H

#include "arena/arena.h"

#define ERA_BITS 24
#define STACK_SIZES 16 /* It is so many times as deep as the cache is large. */
#define DEPTH_UNKNOWN UINT64_MAX

uint32_t stack_era(const struct arena *arena);

/* Takes bytes out of an era's layer, and returns their depth. */
uint64_t stack_pull(struct arena *arena, uint32_t era, uint64_t bytes);

/* Is a key of so many bytes at the top still? One that fills a layer ends its own era. */
bool stack_on_top(const struct arena *arena, uint32_t era, uint64_t bytes);

void stack_push(struct arena *arena, uint64_t bytes);

#endif
