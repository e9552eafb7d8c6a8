/*
 * Keys evicted lately. Each bucket of the index remembers the last few whose home it was, so the
 * ghosts follow the number of items, and cost no cache miss. A migration forgets them. One is
 *
 *   | fingerprint | queue |
 */
#ifndef POLICY_GHOSTS_H
#define POLICY_GHOSTS_H

#include "index/probe.h"

#define GHOST_BITS 10
#define GHOSTS_PER_BUCKET (32 / GHOST_BITS)
#define GHOST_MASK ((UINT32_C(1) << GHOST_BITS) - 1)

static inline uint32_t ghost_of(uint64_t hash, unsigned queue)
{
    uint32_t fingerprint = (uint32_t)hash << 1 & GHOST_MASK;

    return (fingerprint ? fingerprint : 2) | queue;
}

/* Remembers a key that has just left this place, whose page is still pinned. */
static inline void ghost_leave(const struct arena *arena, const struct place *place, unsigned queue)
{
    struct spot home = place->spot;

    spot_step(arena, &home, -place->step * probe_stride(tag_class(hash_tag(place->hash))));

    uint32_t *ghosts = &home.page[home.at].ghosts;
    shared_store(ghost_leave, ghosts,
                 shared_load(ghosts) << GHOST_BITS | ghost_of(place->hash, queue));
}

/* Looks for a key's ghost in its home bucket, and gives the queue that the key left. */
static inline bool ghost_find(const struct bucket *home, uint64_t hash, unsigned *queue)
{
    uint32_t ghosts = shared_load(&home->ghosts);

    for (unsigned i = 0; i < GHOSTS_PER_BUCKET; i++, ghosts >>= GHOST_BITS) {
        *queue = ghosts & 1;
        if ((ghosts & GHOST_MASK) == ghost_of(hash, *queue))
            return true;
    }
    return false;
}

#endif
