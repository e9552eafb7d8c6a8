/*
 * Counters are spread over rows that have one writer each, and are summed on reading.
 *
 * A writer counts in its lane's row. A reader has no lane, so the first thread of a process to read
 * takes a counter shard until the process ends, and adds to it with no atomics. Other threads, and
 * processes for which no counter shard is left, share one by CPU.
 */
#ifndef COUNTERS_COUNTERS_H
#define COUNTERS_COUNTERS_H

#include "arena/arena.h"
#include "base/thread.h"

enum { REGION_COUNTERS = 7, REGION_SHARDS = 8 };
extern const struct region_spec counters_region, shards_region;

#define COUNTERS_MAX 48

/* There is one row per lane, and one more for callers that hold no lane. */
struct counter_row {
    uint64_t value[COUNTERS_MAX]; /* By enum larder_stat. */
};

/* The counters as of the last clear. Counters only rise, so subtract this to count from 0. */
struct baseline {
    uint64_t since; /* In seconds since 1970: the time of that clear, or of the cache's creation. */
    uint64_t value[COUNTERS_MAX];
};

/* Two cache lines, since processors fetch them in pairs. */
struct shard {
    uint64_t lookups[2]; /* Misses and hits. */
    uint64_t owner;      /* A process's token, or 0. */
    uint64_t padding[13];
};

static inline void count_in_lane(const struct arena *arena, unsigned lane, enum larder_stat stat,
                                 uint64_t amount)
{
    uint64_t *value = &((struct counter_row *)arena->region[REGION_COUNTERS])[lane].value[stat];

    shared_store(count_in_lane, value, *value + amount);
}

/* Counts for a caller that holds no lane. */
void count_shared(const struct arena *arena, enum larder_stat stat, uint64_t amount);

uint64_t count_lookup_slowly(struct arena *arena, bool hit);

/* Counts a hit or a miss, and returns that counter's new value in the caller's shard. */
static ALWAYS_INLINE uint64_t count_lookup(struct arena *arena, bool hit)
{
    const struct own *own = &arena->liveness.own;

    if (caa_likely(CMM_ACCESS_ONCE(own->reading_thread) == thread_pointer())) {
        uint64_t *value = &((struct shard *)own->shard)->lookups[hit], count = *value + 1;

        shared_store(count_lookup, value, count);
        return count;
    }
    return count_lookup_slowly(arena, hit);
}

/* Sets a new arena's counters to `stats`, so that they continue across a rebuild. */
void counters_start(struct arena *arena, const struct larder_stats *stats);

/* Fills in the counters, and zeroes the gauges. */
void counters_sum(const struct arena *arena, struct larder_stats *stats);

void baseline_read(const struct arena *arena, struct baseline *baseline);
void baseline_write(const struct arena *arena, const struct baseline *baseline);

/* Makes the counters' present values the baseline. */
void baseline_restart(const struct arena *arena);

/* Subtracts the baseline from each counter, and returns its time. Gauges stay as they are. */
uint64_t baseline_subtract(const struct arena *arena, struct larder_stats *stats);

#endif
