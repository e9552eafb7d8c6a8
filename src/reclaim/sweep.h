/*
 * Some chunks die unburied: those of a killed writer, and those of a collection too big to bury
 * while its deleter waits. Their bytes are noted as a debt. Once that is worth a pass over the log,
 * writers who need room share the pass, asking of each chunk whether it lives.
 */
#ifndef RECLAIM_SWEEP_H
#define RECLAIM_SWEEP_H

#include "store/write.h"

/*
 * Sweeps until it has buried something, or the pass ends. Returns false if there is nothing to do.
 * If urgent, any debt there has been is worth a whole pass, even one that seems repaid.
 */
bool sweep_step(struct write *write, bool urgent);

#endif
