/*
 * Removing keys as they fall due. The cache has no index of deadlines, which every write would pay
 * for. Instead a reaper looks down the segment table for segments whose first deadline has come,
 * reads those, and remembers the soonest few deadlines of each in its own memory.
 */
#ifndef RECLAIM_REAPER_H
#define RECLAIM_REAPER_H

#include "arena/arena.h"

/* Records with their deadlines. */
struct terms {
    struct term *at;
    size_t count, capacity;
};

/* Starts zeroed. */
struct reaper {
    uint64_t arena_id;
    struct watch *watches; /* By segment. */
    uint32_t segments;     /* How many of those there are. */
    uint32_t turn;         /* Where the next survey starts. */
    uint64_t next_survey;
    struct terms due; /* The earliest is last. */
    struct terms scratch;
};

/* Removes one key that is due, or gives LARDER_MISS if there is none to remove for now. */
enum larder_status reaper_step(struct reaper *reaper, struct arena *arena);

/* Frees its memory, and leaves it zeroed. */
void reaper_end(struct reaper *reaper);

#endif
