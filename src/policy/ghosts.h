/*
 * Keys evicted lately, in a lossy direct-mapped table of about one entry per item.
 *
 *   15           1     0
 *   | fingerprint | queue |
 */
#ifndef POLICY_GHOSTS_H
#define POLICY_GHOSTS_H

#include "policy/state.h"

enum { REGION_GHOSTS = 9 };
extern const struct region_spec ghosts_region;

#define GHOSTS_PER_LINE (CACHE_LINE / sizeof(uint16_t))

/* A ghost that was found, with counts from its cache line as a sample of the whole table. */
struct ghost_hit {
    unsigned queue;
    unsigned alike, others; /* Ghosts of that queue, this one included, and of the other. */
};

static inline uint16_t *ghost_entry(const struct arena *arena, uint64_t hash)
{
    uint64_t most = region_bytes(arena, REGION_GHOSTS) / CACHE_LINE;
    uint64_t lines = shared_load(&policy_control(arena)->ghost_lines);
    uint64_t entries = (lines < most ? lines : most) * GHOSTS_PER_LINE;

    return (uint16_t *)arena->region[REGION_GHOSTS] + ((hash >> 32) * entries >> 32);
}

static inline uint16_t ghost_of(uint64_t hash, unsigned queue)
{
    uint16_t fingerprint = (uint16_t)(hash << 1);

    return (uint16_t)((fingerprint ? fingerprint : 2) | queue);
}

static inline void ghost_leave(struct arena *arena, uint64_t hash, unsigned queue)
{
    shared_store(ghost_leave, ghost_entry(arena, hash), ghost_of(hash, queue));
}

/* Removes a key's ghost, if it is there. */
bool ghost_take(struct arena *arena, uint64_t hash, struct ghost_hit *found);

/* Sizes the table for `items` items. Resizing forgets the ghosts, so small changes are ignored. */
void ghosts_fit(struct arena *arena, uint64_t items);

#endif
