/* Caches that move values to a disk. */
#ifndef BENCH_TIERED_H
#define BENCH_TIERED_H

#include "peer.h"

enum { TIERED_VALUE = 4096 };

/* Each has a file of `times` its store's size. The result is for use until the next call. */
const struct peer *tiered_larder(unsigned times);
const struct peer *tiered_memcached(unsigned times);

#endif
