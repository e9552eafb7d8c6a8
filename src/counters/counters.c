#include "counters/counters.h"

#include <sched.h>
#include <sys/param.h>
#include <time.h>

#include "base/random.h"

#define SHARED_SHARDS 16
#define OWNERS_ASKED 16 /* Shards to try at most. Each liveness check takes system calls. */

const struct region_spec counters_region = {
    1, PLACE_KEPT, .fixed = sizeof(struct counter_row) + sizeof(struct baseline),
    .per_lane = sizeof(struct counter_row)};
const struct region_spec shards_region = {1, PLACE_KEPT,
                                          .fixed = SHARED_SHARDS * sizeof(struct shard),
                                          .per_shard = sizeof(struct shard)};

_Static_assert(LARDER_STAT_COUNT <= COUNTERS_MAX, "a row has every counter");
_Static_assert(sizeof(struct shard) == 2 * (size_t)CACHE_LINE,
               "counter shards share no pair of lines");

static struct counter_row *row_at(const struct arena *arena, unsigned row)
{
    return (struct counter_row *)arena->region[REGION_COUNTERS] + row;
}

static struct shard *shard_at(const struct arena *arena, unsigned number)
{
    return (struct shard *)arena->region[REGION_SHARDS] + number;
}

void count_shared(const struct arena *arena, enum larder_stat stat, uint64_t amount)
{
    if (!arena->read_only)
        shared_add(count_shared, &row_at(arena, arena->layout.lanes)->value[stat], amount);
}

/* Takes a counter shard that is free, or whose owner is dead. Its counts stay. */
static struct shard *take_shard(const struct arena *arena)
{
    unsigned start = random_below(arena->layout.shards);

    for (unsigned asked = 0; arena_token(arena) && asked < OWNERS_ASKED; asked++) {
        struct shard *shard = shard_at(arena, (start + asked) % arena->layout.shards);
        uint64_t owner = shared_load(&shard->owner);

        if ((!owner || !liveness_alive(&arena->liveness, owner)) &&
            shared_cas(shard_take, &shard->owner, owner, arena_token(arena)))
            return shard;
    }
    return NULL;
}

uint64_t count_lookup_slowly(struct arena *arena, bool hit)
{
    struct own *own = &arena->liveness.own;
    unsigned shared = (unsigned)sched_getcpu() % SHARED_SHARDS;

    if (arena->read_only)
        return 1;
    /* The arena's address is a sentinel: a thread has already tried to claim a shard. */
    if (!uatomic_read(&own->reading_thread) &&
        !uatomic_cmpxchg(&own->reading_thread, NULL, arena)) {
        own->shard = take_shard(arena);
        if (own->shard)
            uatomic_set(&own->reading_thread, thread_pointer());
    }
    return shared_add(count_lookup_shared,
                      &shard_at(arena, arena->layout.shards + shared)->lookups[hit], 1);
}

void counters_start(struct arena *arena, const struct larder_stats *stats)
{
    memcpy(row_at(arena, arena->layout.lanes), stats, LARDER_STAT_COUNT * sizeof(uint64_t));
}

void counters_sum(const struct arena *arena, struct larder_stats *stats)
{
    uint64_t sum[sizeof *stats / 8] = {0};

    for (unsigned row = 0; row <= arena->layout.lanes; row++)
        for (enum larder_stat stat = 0; stat < LARDER_STAT_COUNT; stat++)
            sum[stat] += shared_load(&row_at(arena, row)->value[stat]);
    memcpy(stats, sum, sizeof *stats);
    for (unsigned number = 0; number < arena->layout.shards + SHARED_SHARDS; number++) {
        stats->misses += shared_load(&shard_at(arena, number)->lookups[false]);
        stats->hits += shared_load(&shard_at(arena, number)->lookups[true]);
    }
}

/* The baseline is stored after the last row. */
static struct baseline *baseline_of(const struct arena *arena)
{
    return (struct baseline *)row_at(arena, arena->layout.lanes + 1);
}

void baseline_read(const struct arena *arena, struct baseline *baseline)
{
    shared_read(baseline, baseline_of(arena), sizeof *baseline);
    if (!baseline->since)
        baseline->since = arena_header(arena)->identity.created;
}

/* Crash: some counters keep their earlier baseline, so they read high until the next clear. */
void baseline_write(const struct arena *arena, const struct baseline *baseline)
{
    struct baseline *shared = baseline_of(arena);

    for (enum larder_stat stat = 0; stat < LARDER_STAT_COUNT; stat++)
        shared_store(baseline_value, &shared->value[stat], baseline->value[stat]);
    shared_store(baseline_since, &shared->since, baseline->since);
}

void baseline_restart(const struct arena *arena)
{
    struct baseline now = {.since = (uint64_t)time(NULL)};
    struct larder_stats stats;

    counters_sum(arena, &stats);
    memcpy(now.value, &stats, LARDER_STAT_COUNT * sizeof(uint64_t));
    baseline_write(arena, &now);
}

/* A clear may have raised the baseline since the counters were summed, so clamp at 0. */
#define SUBTRACT_COUNTER(name) stats->name -= MIN(stats->name, baseline.value[LARDER_STAT_##name]);
#define SUBTRACT_GAUGE(name)
#define SUBTRACT(name, kind, help) SUBTRACT_##kind(name)

uint64_t baseline_subtract(const struct arena *arena, struct larder_stats *stats)
{
    struct baseline baseline;

    baseline_read(arena, &baseline);
    LARDER_STATS(SUBTRACT)
    return baseline.since;
}
