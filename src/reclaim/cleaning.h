/* What the cleaner's files share: the state of one slice. */
#ifndef RECLAIM_CLEANING_H
#define RECLAIM_CLEANING_H

#include "reclaim/clean.h"

#define BATCH 32  /* Records whose buckets are prefetched together. */
#define HOLDERS 8 /* Processes whose liveness one slice remembers. */

struct holder {
    uint64_t token;
    bool alive;
};

struct cleaning {
    struct write *write;
    struct arena *arena;
    struct verdict verdict;
    const struct meter *meter;
    uint64_t state, version, now, moved, ghosts;
    int64_t budget;
    unsigned tick, keep;
    unsigned tail; /* For the survivors. */
    bool cleared, leaves_ghosts;
    struct holder holders[HOLDERS]; /* Indexed by process id, which seldom collides. */
};

/* Drops the record at a location, or copies it on. Returns false if it must stay for lack of space.
 */
bool clean_record(struct cleaning *job, uint64_t location, uint64_t hash);

/* Cleans a walk's records, and leaves walk->next at the first that is still to be cleaned. */
enum cleaned clean_records(struct cleaning *job, struct walk *walk);

#endif
