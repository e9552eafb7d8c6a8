/* The density workload: one cache serves values of one size after another. */
#ifndef BENCH_PHASES_H
#define BENCH_PHASES_H

#include "peers/peer.h"

/* Rivals get only the first few. The rest show larder's padding, and its cost of a TTL. */
enum { RIVAL_PHASES = 7, PHASES = 10 };

extern const struct phase {
    const char *name;
    uint32_t value_size; /* 0 for a mix. */
    double target;       /* larder's, in percent, or 0 for none. */
    bool ttl;
} phases[PHASES];

/*
 * Serves a working set of 1.25 times the store's size, with new keys. Gives the bytes of those keys
 * and values that can then be read, in percent of that size.
 */
double phase_run(struct store *store, size_t phase);

#endif
