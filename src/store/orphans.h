/*
 * Orphan bytes: chunks that no head reaches, and that have not been marked dead. A killed writer
 * leaves them, and so does deleting a collection that is too big to mark within the call. The store
 * counts them here, and the sweep (reclaim/sweep.h) finds them.
 */
#ifndef STORE_ORPHANS_H
#define STORE_ORPHANS_H

#include "arena/arena.h"

enum { REGION_SWEEP_CONTROL = 13 };
extern const struct region_spec sweep_control_region;

struct sweep_control {
    uint64_t pending;   /* Orphan bytes reported since the present pass began. */
    uint64_t remaining; /* Orphan bytes that the present pass has yet to find. */
    uint64_t next;      /* The pass's next location, perhaps with THOROUGH, or else 0. */
    uint64_t reports;   /* Calls of orphans_add() since the last thorough pass began. */
};

static inline struct sweep_control *sweep_control(const struct arena *arena)
{
    return arena->region[REGION_SWEEP_CONTROL];
}

void orphans_add(struct arena *arena, uint64_t bytes);

/* Takes bytes off the counts, once their chunks have been found. */
void orphans_found(struct arena *arena, uint64_t bytes);

/* Zeroes the counts of bytes, after a clear. */
void orphans_forget(struct arena *arena);

uint64_t orphan_bytes(const struct arena *arena);

/* Lowers one of the counts by up to `bytes`, and returns the part of `bytes` that is left. */
uint64_t orphans_subtract(uint64_t *count, uint64_t bytes);

#endif
