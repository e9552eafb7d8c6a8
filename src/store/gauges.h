/* Where each byte of the ceiling is. */
#ifndef STORE_GAUGES_H
#define STORE_GAUGES_H

#include "arena/arena.h"

/* Fills in the gauges. */
void store_gauges(struct arena *arena, struct larder_stats *stats);

#endif
