/* Caches that move values to a disk. */
#ifndef BENCH_TIERED_H
#define BENCH_TIERED_H

#include "peer.h"

enum { TIERED_VALUE = 4096 };

struct tiered {
    struct peer peer;
    unsigned times; /* Its file has this many times its store's size. */
};

struct tiered tiered_larder(unsigned times);
struct tiered tiered_memcached(unsigned times);

#endif
