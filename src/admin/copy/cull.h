/*
 * The cull chooses what to evict when items move to a smaller arena: those of least worth to the
 * policy, and among equals the oldest. Left to the new arena's cleaner, a hot item would cool with
 * each lap of its log, and be lost before the copy ended.
 *
 * Call cull_count() for every item that may be evicted, then cull_fit(), and then cull_evicts() for
 * the same items, oldest first.
 */
#ifndef ADMIN_COPY_CULL_H
#define ADMIN_COPY_CULL_H

#include "admin/copy/transit.h"
#include "arena/arena.h"
#include "policy/policy.h"

#define CULL_RANKS 257

/* A load is the bytes that items take in the log and in the index. */
struct cull {
    const struct policy *policy;
    unsigned tick; /* The source's. */
    uint64_t now, segment_bytes;
    uint64_t capacity;
    uint64_t by_rank[CULL_RANKS]; /* The load by rank; after cull_fit(), the load to evict. */
    uint64_t untimed[CULL_RANKS]; /* The part of that in originals with no TTL. */
    uint64_t stubs;               /* As by_rank, for stubs, which have a share of their own. */
    bool spares_untimed;
};

/* An item that would take most of the capacity is not worth all that it would push out. */
static inline bool cull_too_big(const struct cull *cull, uint64_t bytes)
{
    return bytes > cull->capacity / 4 * 3;
}

/* Measures the capacity that the arena has left. */
void cull_start(struct cull *cull, struct arena *to, unsigned tick);
void cull_count(struct cull *cull, const struct transit *item);
void cull_fit(struct cull *cull);
bool cull_evicts(struct cull *cull, const struct transit *item);

#endif
