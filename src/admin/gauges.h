/* Where each byte of the ceiling is. */
#ifndef ADMIN_GAUGES_H
#define ADMIN_GAUGES_H

#include "arena/arena.h"

/* Fills in the gauges. */
void gauges_read(struct arena *arena, struct larder_stats *stats);

#endif
