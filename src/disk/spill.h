/* Moving cold values to the disk, ahead of the cleaner. The caller holds no lane. */
#ifndef DISK_SPILL_H
#define DISK_SPILL_H

#include "log/segment.h"

/*
 * Spills one batch if too little is spilled ahead for `more` bytes beyond the usual. Returns false
 * if none was due, or it failed. It heeds neither LARDER_OPEN_NEVER_SPILL nor a maintainer.
 */
bool spill_batch(struct arena *arena, uint64_t more);

/* A writer's share, for `filled` segments that it has written and `more` bytes that it will. */
void spill_share(struct arena *arena, uint32_t filled, uint64_t more);

/* Call it after any write. */
static inline void spill_if_due(struct arena *arena)
{
    if (caa_unlikely(uatomic_read(&arena->spill_due)))
        spill_share(arena, uatomic_xchg(&arena->spill_due, 0), 0);
}

/* Call it before writing a value, which may need more than is spilled ahead. */
static inline void spill_before(struct arena *arena, uint64_t length)
{
    if (caa_unlikely(length >= 2 * segment_bytes(arena)) && length <= log_value_max(arena))
        spill_share(arena, 0, length);
}

#endif
