/*
 * The sweep finds orphan bytes (store/orphans.h): dead chunks that nobody has marked dead. Once
 * there are enough to be worth a pass over the log, the writers share that pass,
 * and check whether each chunk is still needed.
 */
#ifndef RECLAIM_SWEEP_H
#define RECLAIM_SWEEP_H

#include "store/write.h"

/* Is a pass under way, or due? */
bool sweep_wanted(const struct arena *arena);

/*
 * Sweeps for about `budget` units of work. Returns false if there is nothing to do. If urgent, any
 * report since the last thorough pass starts another, even if those bytes seem to have been found.
 */
bool sweep_slice(struct write *write, int64_t budget, bool urgent);

#endif
