/* The slowest small set, in CPU time, in the states of a cache that leave a set the most to do. */
#ifndef BENCH_STALLS_H
#define BENCH_STALLS_H

#include <stdint.h>

enum stall { ALL_COLD, ALL_WARM, WARM_LARGE_VALUES, HASHES_DELETED, CLEARED, STALLS };

/*
 * Brings a new cache of `size` into that state, times each set of new keys until they add up to
 * `quarters` of the size, and reports the slowest.
 */
void stall_report(enum stall stall, uint64_t size, unsigned quarters);

/* Prints what the rows mean. */
void stall_explain(void);

#endif
