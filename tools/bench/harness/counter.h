/* A job whose workers all add to one counter. */
#ifndef BENCH_COUNTER_H
#define BENCH_COUNTER_H

#include "peers/peer.h"
#include "race.h"

/* The store must be empty, and its peer able to count. A counter that falls short is an error. */
struct job counter_job(struct store *store);

#endif
