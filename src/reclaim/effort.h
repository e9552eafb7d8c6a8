/*
 * Cleaning for a write that cannot go on without space, a whole segment at a time: first segments
 * with many dead or expired bytes, then the policy's victims, and last any with something to gain.
 */
#ifndef RECLAIM_EFFORT_H
#define RECLAIM_EFFORT_H

#include "store/write.h"

/* What one search for space has tried. Starts zeroed. */
struct effort {
    size_t size;   /* Of the record that needs the space. */
    bool gathered; /* The idle lanes' open segments have been sealed. */
    bool starved;  /* The last victim's survivors found no space. */
    bool patient;  /* Take as long as it takes to avoid evicting. */
    unsigned rounds, evictions, retries, chores;
    struct patience patience;
};

/* Takes one step toward freeing space. LARDER_OK only means that it is worth looking again. */
enum larder_status space_reclaim(struct write *write, struct effort *effort);

#endif
