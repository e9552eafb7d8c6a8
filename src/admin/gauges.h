/* The statistics that break the cache's size down into payload, dead, free and overhead bytes. */
#ifndef ADMIN_GAUGES_H
#define ADMIN_GAUGES_H

#include "arena/arena.h"

/* Fills in the gauges. */
void gauges_read(struct arena *arena, struct larder_stats *stats);

#endif
