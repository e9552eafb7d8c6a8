#include "sampling/curve.h"

#include "base/clock.h"
#include "counters/counters.h"
#include "sampling/stack.h"
#include "sampling/subregion.h"

#define HALF_LIFE (3600 * SECOND)

/* Four bins to each doubling of the depth, from a 64th of the size. The last is for all beyond. */
#define BINS 41
#define BIN_FULL 24 /* The first bin that is deeper than the size. */

/* Reads of keys that were read or written before. */
struct counts {
    uint64_t by_depth[BINS];
    uint64_t misses;
};

struct curve {
    uint64_t size, policy; /* The settings under which the counts were taken. */
    uint64_t faded_at;
    uint64_t baseline[2]; /* The baseline to subtract from the cache's misses and hits. */
    struct counts counts;
};

_Static_assert(sizeof(struct curve) <= (size_t)CURVE_BYTES, "it fits its subregion");

static struct curve *curve_of(const struct arena *arena)
{
    return subregion_at(arena, SUBREGION_CURVE);
}

/* Four bins per doubling: 4 * log2(x) is computed as log2(x^4). */
static unsigned bin_of(uint64_t depth, uint64_t size)
{
    if (depth / STACK_SIZES >= size)
        return BINS - 1;

    uint64_t parts = MAX(depth * 1024 / size, 16);
    return MIN(63 - 16 - (unsigned)__builtin_clzll(parts * parts * parts * parts | 1), BINS - 1);
}

void curve_count(struct arena *arena, uint64_t depth, bool hit, uint64_t weight)
{
    struct counts *counts = &curve_of(arena)->counts;

    shared_add(curve_count, &counts->by_depth[bin_of(depth, arena_size(arena))], weight);
    if (!hit)
        shared_add(curve_miss, &counts->misses, weight);
}

static bool current(const struct arena *arena, const struct curve *curve)
{
    return shared_load(&curve->size) == arena_size(arena) &&
           shared_load(&curve->policy) == shared_load(&arena_header(arena)->policy);
}

/* The cache's misses and hits since the curve's baseline. */
static void count_lookups(const struct arena *arena, const struct curve *curve, uint64_t *lookups)
{
    struct larder_stats stats;

    counters_sum(arena, &stats);
    lookups[false] = stats.misses - MIN(shared_load(&curve->baseline[false]), stats.misses);
    lookups[true] = stats.hits - MIN(shared_load(&curve->baseline[true]), stats.hits);
}

void curve_tend(struct arena *arena, uint64_t now)
{
    struct curve *curve = curve_of(arena);
    uint64_t then = shared_load(&curve->faded_at), lookups[2];
    bool keep = current(arena, curve);

    if ((keep && (now - then < HALF_LIFE || then - now < HALF_LIFE)) ||
        !shared_cas(curve_fade, &curve->faded_at, then, now))
        return;
    count_lookups(arena, curve, lookups);
    for (unsigned hit = 0; hit < 2; hit++)
        shared_add(curve_pass, &curve->baseline[hit], lookups[hit] >> keep);
    words_fade((uint64_t *)&curve->counts, sizeof curve->counts / sizeof(uint64_t), keep ? 1 : 64);
    shared_store(curve_size, &curve->size, arena_size(arena));
    shared_store(curve_policy, &curve->policy, shared_load(&arena_header(arena)->policy));
}

/* The reads that LRU would miss at the size `edge`, which is in bins and may be fractional. */
static double deeper(const struct counts *counts, double edge)
{
    double sum = 0;

    for (int bin = 0; bin < BINS; bin++)
        sum += (double)counts->by_depth[bin] * MAX(0, MIN(bin + 1 - edge, 1));
    return sum;
}

/* The hits gained by changing the size by `steps` bins. Negative for a smaller size. */
static double gain(const struct counts *counts, int steps)
{
    double all = deeper(counts, 0), misses = MIN((double)counts->misses, all), edge = BIN_FULL;

    /* A cache that does worse than LRU is modelled as a smaller LRU cache. */
    while (edge > 0 && deeper(counts, edge) < misses)
        edge -= 0.125;

    double lru_misses = deeper(counts, edge), change = lru_misses - deeper(counts, edge + steps);
    return steps > 0 ? change * misses / MAX(lru_misses, 1)
                     : change * (all - misses) / MAX(all - lru_misses, 1);
}

/*
 * The present hit ratio comes from the counters, and only the differences from the sample. So it
 * does not matter whether a very hot key happens to be sampled.
 */
bool curve_advise(const struct arena *arena, struct larder_advice *advice)
{
    static const double root[] = {1, 1.189207115, 1.414213562, 1.681792831};
    const int present = LARDER_ADVICE_PRESENT;
    struct larder_advice_point *points = advice->points;
    struct curve curve;
    uint64_t lookups[2];

    shared_read(&curve, curve_of(arena), sizeof curve);
    count_lookups(arena, &curve, lookups);
    advice->reads = lookups[false] + lookups[true];
    if (!advice->reads || !current(arena, &curve))
        return false;

    for (int at = 0; at < LARDER_ADVICE_POINTS; at++) {
        double hits = (double)lookups[true] + gain(&curve.counts, at - present);
        double ratio = hits / (double)advice->reads;

        points[at].size = (uint64_t)((double)(curve.size << at / 4) / 4 * root[at % 4]);
        points[at].hit_ratio = MAX(0, MIN(ratio, 1));
    }
    for (int at = present + 1; at < LARDER_ADVICE_POINTS; at++)
        points[at].hit_ratio = MAX(points[at].hit_ratio, points[at - 1].hit_ratio);
    for (int at = present - 1; at >= 0; at--)
        points[at].hit_ratio = MIN(points[at].hit_ratio, points[at + 1].hit_ratio);
    return true;
}
