/*
 * The sweep finds orphan bytes (store/orphans.h): dead chunks that nobody has marked dead. Once
 * there are enough to be worth a pass over the log, the writers that need space share that pass,
 * and check whether each chunk is still needed.
 */
#ifndef RECLAIM_SWEEP_H
#define RECLAIM_SWEEP_H

#include "store/write.h"

/*
 * Sweeps until it has marked some chunks dead, or the pass ends. Returns false if there is nothing
 * to do. If urgent, any report since the last thorough pass starts another, even if those bytes
 * seem to have been found.
 */
bool sweep_step(struct write *write, bool urgent);

#endif
