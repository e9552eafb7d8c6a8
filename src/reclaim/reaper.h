/*
 * Removing keys as they expire. The cache has no index of deadlines, which every write would pay
 * for. Instead a reaper scans the segment table for segments whose first deadline has passed, reads
 * those, and remembers the soonest few deadlines of each in its own memory.
 */
#ifndef RECLAIM_REAPER_H
#define RECLAIM_REAPER_H

#include "arena/arena.h"

/* A growable array of records' deadlines and locations. */
struct expiries {
    struct expiry *at;
    size_t count, capacity;
};

/* Starts zeroed. */
struct reaper {
    uint64_t arena_id;
    struct watch *watches; /* By segment. */
    uint32_t segments;     /* How many watches there are. */
    uint32_t next_segment; /* The segment at which the next survey starts. */
    uint64_t next_survey;  /* No survey is made before this. */
    uint64_t soonest;      /* No key that the last survey saw is due before this. */
    struct expiries due;   /* The earliest is last. */
    struct expiries scratch;
};

/* Removes one expired key. LARDER_MISS means that none is due, or that no lane is free for now. */
enum larder_status reaper_step(struct reaper *reaper, struct arena *arena);

/* After LARDER_MISS: when it may next have a key to remove, unless a writer lowers the horizon. */
uint64_t reaper_next(const struct reaper *reaper, const struct arena *arena);

/* Frees its memory, and leaves it zeroed. */
void reaper_end(struct reaper *reaper);

#endif
