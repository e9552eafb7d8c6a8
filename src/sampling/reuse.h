/*
 * Follows the sampled keys, in and out of the cache: when each was last used, its size and its
 * deadline. Reading one again adds its depth in the stack (stack.h) to the curve (curve.h).
 *
 * A sampled key stands for 1 << level keys. Reading one twice in an era writes nothing.
 */
#ifndef SAMPLING_REUSE_H
#define SAMPLING_REUSE_H

#include "arena/arena.h"

void reuse_read(struct arena *arena, uint64_t hash, unsigned level, bool hit);

/* No bytes is a delete. */
void reuse_write(struct arena *arena, uint64_t hash, unsigned level, uint64_t bytes,
                 uint64_t deadline);

void reuse_forget(struct arena *arena);

/* How many keys the sample stands for, as far down as the stack goes, and how many it can have. */
uint64_t reuse_keys(const struct arena *arena);
uint64_t reuse_capacity(const struct arena *arena);

/* Have enough new keys come to fill the whole stack? */
bool reuse_spans_all(const struct arena *arena);

#endif
