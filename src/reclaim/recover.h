/* Taking back what dead and idle lanes hold. There is no daemon: writers do it as they go. */
#ifndef RECLAIM_RECOVER_H
#define RECLAIM_RECOVER_H

#include "policy/policy.h"
#include "store/write.h"

/* Tidies up after every writer that has died. */
void recover_all(struct arena *arena);

/* Checks the next lane: recovers it if its holder is dead, and seals its old segments. */
void recover_next_lane(struct write *write);

/* A last try at space for `size` bytes: seals each open segment that cleaning might gain from. */
void seal_idle_segments(struct write *write, const struct policy *policy, size_t size);

/* Seals a segment that is open or being cleaned, if its lane is idle. */
void seal_idle_segment(struct write *write, uint32_t segment, uint64_t state);

#endif
