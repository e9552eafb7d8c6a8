/* The work that a storm interrupts. It fails the test on any wrong, lost or refused write. */
#ifndef TORTURE_LOAD_H
#define TORTURE_LOAD_H

#include "support/cache.h"

#define WORKERS 6 /* Fewer than the lanes, so no write may be refused. */
#define CACHES 3
#define KEPT (CACHES - 1) /* The last may evict any key, so the ledgers do not cover it. */

/* What a worker has done, for the one that takes its place. */
struct ledger {
    uint64_t operations;
    uint64_t increments[CACHES];
    uint64_t field[CACHES];    /* This worker's field in a hash that all workers change. */
    uint64_t versions[CACHES]; /* Of the key that only this worker writes. */
};

/* Whether most new items are tiny. Switching this makes the indexes grow and shrink. */
extern volatile bool *load_is_tiny;

/* Opens the caches, which are made on first use. */
void load_open(struct larder *caches[CACHES]);

/* Takes up a ledger whose last writer may have died in the middle of a step. */
void load_resume(struct larder *const *caches, unsigned worker, volatile struct ledger *ledger);

void load_step(struct larder *const *caches, unsigned worker, volatile struct ledger *ledger,
               uint64_t *seed);

#endif
