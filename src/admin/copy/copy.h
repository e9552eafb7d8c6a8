/*
 * Copying every live item into a new arena that nobody else can see yet. Its type, deadline, flags,
 * note, token, queue and heat carry over, and so does the order of eviction. Leases do not, nor
 * does a damaged item. The source is never changed.
 *
 * The new arena has the source's policy already. The copy counts no writes, but it counts and
 * reports expired and evicted items as usual. It mints ids, so afterwards the caller may only raise
 * the lanes' `minted`. After a failure, the new arena must be discarded.
 *
 * The heap needed is a small multiple of the largest item.
 */
#ifndef ADMIN_COPY_COPY_H
#define ADMIN_COPY_COPY_H

#include "admin/layout1/layout1.h"
#include "arena/arena.h"

struct copy {
    struct arena *to;

    /* May the policy evict what does not fit, coldest and oldest first? */
    bool may_evict;

    /* Called after each millisecond or so of work, unless it is NULL. Returns false to cancel. */
    bool (*progress)(void *arg);
    void *arg;
};

/*
 * Each returns LARDER_FULL if an item that may not be evicted does not fit, and LARDER_CHANGED if
 * it was cancelled. See also layout1_walk(). Nobody may be writing to an arena that is copied.
 */
enum larder_status copy_from_layout1(struct layout1 *from, const struct copy *copy);
enum larder_status copy_from_arena(struct arena *from, const struct copy *copy);

#endif
