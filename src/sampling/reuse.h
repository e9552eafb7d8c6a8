/*
 * Tracks the sampled keys, whether or not they are still cached: when each was last used, its size
 * and its deadline. Reading one again adds its depth in the stack (stack.h) to the curve (curve.h).
 *
 * A sampled key stands for 1 << level keys. Reading one twice in an era writes nothing.
 */
#ifndef SAMPLING_REUSE_H
#define SAMPLING_REUSE_H

#include "arena/arena.h"

void reuse_read(struct arena *arena, uint64_t hash, unsigned level, bool hit);

/* What a key holds. All zeros is for a key that has been deleted. */
struct holding {
    uint64_t bytes, deadline;
    bool is_string;
};

void reuse_write(struct arena *arena, uint64_t hash, unsigned level, struct holding holding);

void reuse_forget(struct arena *arena);

/* How many keys the sample stands for, to the stack's full depth; and how many it can track. */
uint64_t reuse_keys(const struct arena *arena);
uint64_t reuse_capacity(const struct arena *arena);

/* Have enough new keys come to fill the whole stack? */
bool reuse_spans_all(const struct arena *arena);

#endif
