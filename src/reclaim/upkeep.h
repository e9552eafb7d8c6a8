/*
 * Work done ahead, so that no write has to do much: cleaning, sweeping and migrating the index.
 * Each lane takes a short turn every few records, in proportion to what it has written.
 */
#ifndef RECLAIM_UPKEEP_H
#define RECLAIM_UPKEEP_H

#include "store/write.h"

/* How many free segments upkeep keeps beyond the reserve, in a pool of `segments`. */
static inline unsigned upkeep_spares(uint32_t segments)
{
    return MAX(MIN(segments / 32, 5) + segments / 1024, 1);
}

static inline bool upkeep_due(const struct lane *lane)
{
    return caa_unlikely(lane->upkeep.ahead <= 0);
}

/* Uses every pin but PIN_KEY. */
void upkeep_turn(struct write *write);

/*
 * A turn for a maintainer, of about this many units, which keeps `more` segments spare than writers
 * do. Returns false if it has found nothing to do.
 */
bool upkeep_ahead(struct write *write, unsigned more, int64_t units);

/* A turn in a lane that the caller has just taken. `eviction` may be NULL. */
void upkeep_turn_in(struct arena *arena, struct lane *lane, struct larder_eviction *eviction);

static inline void upkeep_if_due(struct write *write)
{
    if (upkeep_due(write->lane))
        upkeep_turn(write);
}

#endif
