/* Plays a trace to a real cache: a get for each request, then a set if it misses. */
#ifndef BENCH_REPLAY_H
#define BENCH_REPLAY_H

#include "peers/peer.h"
#include "trace.h"

struct replay {
    const struct trace *trace;
    const struct peer *peer; /* larder or Redis. */
    const char *policy;
    uint64_t size;
    uint32_t value_size;

    double miss_ratio;
    double items; /* The mean count from the first eviction on. With no eviction, the last. */
    struct larder_advice advice; /* What larder says at the end. */
};

/* Fills in the results, on all cores. The array is from allocate_shared(). */
void replay_all(struct replay *replays, size_t count);

/* The size at which larder holds about that many of a trace's items. */
uint64_t size_to_hold(const struct trace *trace, double items, uint32_t value_size);

#endif
