/* Workloads whose right answers are known. */
#ifndef SAMPLES_TRAFFIC_H
#define SAMPLES_TRAFFIC_H

#include "support/cache.h"
#include "support/workers.h"

/* Gets an item, and sets it on a miss. Tells whether it was a hit. */
bool serve(struct larder *cache, uint64_t n, size_t length);

/* A number below 2^bits. Each doubling is as likely as the next, much as under Zipf's law. */
uint64_t draw_skewed(uint64_t *seed, unsigned bits);

#endif
