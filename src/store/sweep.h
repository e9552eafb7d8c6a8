/*
 * Some pieces die unburied: those of a killed writer, and those of a collection too big to bury
 * while its deleter waits. Their bytes are noted as a debt. Once that is worth a pass over the log,
 * writers who need room share the pass, asking of each piece whether it lives.
 */
#ifndef STORE_SWEEP_H
#define STORE_SWEEP_H

#include "store/write.h"

enum { REGION_SWEEP_CONTROL = 13 };
extern const struct region_spec sweep_control_region;

void sweep_owe(struct arena *arena, uint64_t bytes);

/* Says that so many of those bytes have been found. */
void sweep_repay(struct arena *arena, uint64_t bytes);

/* After a clear. */
void sweep_forgive(struct arena *arena);

uint64_t sweep_debt(const struct arena *arena);

/*
 * Sweeps until it has buried something, or the pass ends. Returns false if there is nothing to do.
 * If urgent, any debt there has been is worth a whole pass, even one that seems repaid.
 */
bool sweep_step(struct write *write, bool urgent);

#endif
