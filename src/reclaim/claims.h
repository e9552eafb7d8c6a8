/*
 * Keeping the spillers ahead of the cleaner. A spiller claims the segments that the policy would
 * take next, moves their cold values to the disk, and marks them spilled. The cleaner takes those
 * first, and others only when its spare segments are gone.
 *
 * Claims are advisory. The cleaner may take a claimed segment at any time, and the claim of a
 * spiller that is stopped or dead passes to another within CLAIM_SECONDS.
 */
#ifndef RECLAIM_CLAIMS_H
#define RECLAIM_CLAIMS_H

#include "reclaim/verdict.h"
#include "store/write.h"

#define BATCH_BYTES (UINT64_C(256) << 10) /* A longer write is hardly quicker for each byte. */
#define CLAIMS_MAX 32
#define CLAIM_SECONDS 2

struct claims {
    unsigned count;
    struct claim {
        uint32_t segment;
        uint64_t version;
    } at[CLAIMS_MAX];
    struct verdict verdict; /* Values of no more merit than its bar are to be spilled. */
};

/* The space that is wanted beyond the usual. */
struct demand {
    uint64_t bytes;
    bool imminent; /* One write is about to take it all, and cannot spill as it goes. */
};

/* How many segments one spiller claims. */
static inline unsigned claims_batch(const struct arena *arena)
{
    return (unsigned)MAX(MIN(BATCH_BYTES >> arena->layout.shift, log_segments(arena) / 64), 1);
}

/* Could the cleaner free this many bytes, and keep some spares, with no more spilled? */
bool claims_cover(struct write *write, uint64_t bytes);

/* Is so much free that no claim can be due, with `more` bytes about to be written? */
bool claims_needless(const struct arena *arena, uint64_t more);

/* Claims a batch if too little is spilled ahead. Returns false if it has claimed nothing. */
bool claims_take(struct write *write, struct demand demand, struct claims *claims);

/* Marks the segments as spilled, unless they have been reused. Needs no lane. */
void claims_settle(struct arena *arena, const struct claims *claims);

/* Asks the public call that is under way to see whether a spill is due. */
static inline void claims_remind(const struct write *write, uint32_t segments)
{
    struct arena *arena = write->arena;

    if (write_may_evict(write))
        uatomic_set(&arena->spill_due, MAX(uatomic_read(&arena->spill_due) + segments, 1));
}

#endif
