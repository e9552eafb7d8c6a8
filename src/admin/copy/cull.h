/*
 * Choosing what to evict when items move to a smaller arena: those of least worth to the policy,
 * and among equals the oldest. Left to the new arena's cleaner, a hot item would cool with each
 * turn of its log, and be lost before the copy ended.
 *
 * Show it every item that may be evicted, fit it to the room, and show it the same items again,
 * oldest first.
 */
#ifndef ADMIN_COPY_CULL_H
#define ADMIN_COPY_CULL_H

#include "admin/copy/transit.h"
#include "arena/arena.h"
#include "policy/policy.h"

#define CULL_RANKS 257

/* What items take of the log and of the index. */
struct load {
    uint64_t bytes, slots;
};

struct cull {
    const struct policy *policy;
    unsigned tick; /* The source's. */
    uint64_t now, segment_bytes;
    struct load room;
    struct load by_rank[CULL_RANKS]; /* What there is or, once fitted, what has yet to go. */
    struct load untimed[CULL_RANKS]; /* The part of that in items with no TTL. */
    bool spares_untimed;
};

/* An item that would take most of the room is not worth all that it would push out. */
static inline bool cull_too_big(const struct cull *cull, uint64_t bytes)
{
    return bytes > cull->room.bytes / 4 * 3;
}

/* Measures the room that the arena has left. */
void cull_start(struct cull *cull, struct arena *to, unsigned tick);
void cull_count(struct cull *cull, const struct transit *item);
void cull_fit(struct cull *cull);
bool cull_evicts(struct cull *cull, const struct transit *item);

#endif
