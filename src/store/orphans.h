/*
 * Orphan bytes: chunks that no head reaches, and that have not been marked dead. Those of a killed
 * writer are such, and those of a collection too big to mark while its deleter waits. The store
 * counts them here, and the sweep (reclaim/sweep.h) finds them.
 */
#ifndef STORE_ORPHANS_H
#define STORE_ORPHANS_H

#include "arena/arena.h"

enum { REGION_SWEEP_CONTROL = 13 };
extern const struct region_spec sweep_control_region;

struct sweep_control {
    uint64_t owed;   /* Since the present pass began. */
    uint64_t sought; /* What the present pass has yet to find. */
    uint64_t next;   /* Its next segment, perhaps with THOROUGH, or NO_SEGMENT between passes. */
    uint64_t doubts; /* How often anything has been owed since a thorough pass began. */
};

static inline struct sweep_control *sweep_control(const struct arena *arena)
{
    return arena->region[REGION_SWEEP_CONTROL];
}

void orphans_add(struct arena *arena, uint64_t bytes);

/* Says that so many of those bytes have been found. */
void orphans_found(struct arena *arena, uint64_t bytes);

/* After a clear. */
void orphans_forget(struct arena *arena);

uint64_t orphan_bytes(const struct arena *arena);

/* Lowers one of the counts by up to `bytes`, and returns what it could not take. */
uint64_t orphans_subtract(uint64_t *count, uint64_t bytes);

#endif
