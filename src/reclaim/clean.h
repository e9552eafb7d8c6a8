/* Emptying one segment: each record that the index still points to is dropped or copied on. */
#ifndef RECLAIM_CLEAN_H
#define RECLAIM_CLEAN_H

#include "reclaim/verdict.h"
#include "store/write.h"

/* Makes a candidate the victim of a lane that has none. Returns false if it has changed. */
bool clean_begin(struct write *write, struct candidate victim, const struct verdict *verdict);

/* For a victim that has just been taken, if writes will come between its slices: see TAILS. */
void clean_aside(struct write *write);

enum cleaned {
    CLEANED_ALL,      /* The victim is free or, if it was pinned, sealed again. */
    CLEANED_SOME,     /* The budget is spent. */
    CLEANED_NO_SPACE, /* A survivor needs a segment, and no more than `keep` are free. */
};

/* Goes on cleaning the lane's victim, and takes the work done off the budget. */
enum cleaned clean_slice(struct write *write, int64_t *budget, unsigned keep);

/*
 * Cleans the rest of the victim. The survivors all go to one tail, so they need at most one
 * segment of the reserve. If none is free for them, it seals the victim again and returns false.
 */
bool clean_finish(struct write *write);

#endif
