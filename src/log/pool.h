/*
 * The free segments. A segment's state says whether it is free. A bitmap of hints only says where
 * to look, and the survey corrects whatever a race or a death leaves wrong in it.
 */
#ifndef LOG_POOL_H
#define LOG_POOL_H

#include "log/table.h"

/* About how many segments are free. */
static inline uint32_t pool_free(const struct arena *arena)
{
    return (uint32_t)MIN(MAX((int64_t)shared_load(&log_control(arena)->free), 0), UINT32_MAX);
}

/*
 * Skips `keep` free segments, and returns the next, or NO_SEGMENT. Every process scans in the same
 * order, so rivals compete for the same segment and the reserve stays free.
 */
uint32_t pool_find(struct arena *arena, unsigned keep);

/*
 * Gives a free segment this state, unless no more than `keep` are free. Returns it, or NO_SEGMENT.
 * The segment is stored in *intent first, so that recovery finds it.
 *
 * Order: a full barrier, so the version that segment_free() raised lands before any new byte does.
 * Pairs with the read fence in snapshot_intact().
 */
uint32_t pool_claim(struct arena *arena, unsigned keep, uint64_t state, uint64_t *intent);

/* Makes a segment free. The caller owns it, and has emptied its entry. */
void pool_release(struct arena *arena, uint32_t segment);

/* The word of hints for a block's group. */
static inline uint64_t *pool_hints(const struct arena *arena, uint32_t block)
{
    return (uint64_t *)arena->region[REGION_FREE_HINTS] + block / GROUP_BLOCKS;
}

/* Counts the hints again, since a race or a death can put pool_free() out. */
void pool_recount_free(struct arena *arena);

/* ---- Resizing: the resizer ---- */

/* Starts a new arena's pool, after the index has its pages. Its lanes mint ids above `minted`. */
void pool_format(struct arena *arena, uint64_t minted);

/* Makes an absent segment before log_end() free. The caller has reserved its memory. */
void pool_provide(struct arena *arena, uint32_t segment);

/*
 * Makes the last free segment from `first` to before `end` absent, unless no more than `keep` are
 * free. Returns it, or NO_SEGMENT.
 */
uint32_t pool_withdraw(struct arena *arena, unsigned keep, uint32_t first, uint32_t end);

/* Counts the segments that are not absent, and stores the count in the log's control region. */
uint32_t pool_recount(struct arena *arena);

#endif
