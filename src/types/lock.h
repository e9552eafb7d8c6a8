/*
 * Locks. A name's hash puts it in one of 256 groups, and each group is one record in the index's
 * space of locks. Its key is its number, its note the last fence that it gave, and its body an
 * array of struct hold. Every change is an ordinary write of that record.
 *
 * So the locks' share of the cache is bounded with no count to keep right through a crash. The
 * cleaner moves a group as it does a lease, and does so after a clear too.
 *
 * A group is never removed, so its records form one chain of swaps, along which the fence rises.
 * A fence is also no less than the date in nanoseconds, which carries that over to the next cache.
 *
 * A hold that has run out, or whose holder is dead, counts as absent. Each is dropped by a later
 * write of the group.
 */
#ifndef TYPES_LOCK_H
#define TYPES_LOCK_H

#include "store/snapshot.h"

/* These work as the public calls do, but never sleep. `wait` may be NULL. */
enum larder_status lock_take(struct arena *arena, const struct key *name, uint64_t ttl_ms,
                             struct larder_wait *wait, uint64_t *fence);
enum larder_status lock_release(struct arena *arena, const struct key *name, uint64_t fence);
enum larder_status lock_extend(struct arena *arena, const struct key *name, uint64_t fence,
                               uint64_t ttl_ms, bool add);
enum larder_status lock_describe(struct arena *arena, const struct key *name,
                                 struct larder_holder *holder);

#endif
