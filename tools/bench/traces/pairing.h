/* larder and a real Redis on the same trace, in the same memory. */
#ifndef BENCH_PAIRING_H
#define BENCH_PAIRING_H

#include "trace.h"

struct pairing {
    const char *name;
    const struct trace *trace;
    uint64_t size;
};

/* Replays each pairing, and prints a table of hit ratios. */
void compare_with_redis(const struct pairing *pairings, size_t count, uint32_t value_size);

#endif
