/* Emptying one segment: each record that the index still points to is dropped or copied on. */
#ifndef RECLAIM_CLEAN_H
#define RECLAIM_CLEAN_H

#include "policy/state.h"
#include "store/write.h"

/* Which live items are evicted, of those that the policy allows. A live holder's lease never is. */
enum severity {
    EVICT_NONE,
    EVICT_COLD,  /* Those worth no more than the cut. */
    EVICT_SMALL, /* All but warm values of many segments. Leases lose their stale values. */
    EVICT_ALL,
};

/* How to clean one victim. */
struct verdict {
    const struct policy *policy;
    enum severity severity;
    uint64_t cut;
    unsigned spares; /* The bits of enum spare. */
};

/*
 * Cleans a victim that the lane has taken, and frees it unless it is pinned. The survivors all go
 * to one queue, so they need at most one segment of the reserve. If no segment is free for them, it
 * seals the victim again and returns false.
 */
bool clean_segment(struct write *write, uint32_t victim, const struct verdict *verdict);

#endif
