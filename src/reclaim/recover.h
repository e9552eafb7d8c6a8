/* Taking back what dead and idle lanes hold. There is no daemon: writers do it as they go. */
#ifndef RECLAIM_RECOVER_H
#define RECLAIM_RECOVER_H

#include "policy/policy.h"
#include "store/write.h"

/* Tidies up after every writer that has died. */
void recover_all(struct arena *arena);

/* Looks in on the next lane: recovers it if it is dead, and seals what it has long left open. */
void recover_next_lane(struct write *write);

/* Before giving up on room for size bytes: seals each open segment that might have some. */
void seal_idle_segments(struct write *write, const struct policy *policy, size_t size);

#endif
