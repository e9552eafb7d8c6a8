#include "sampling/curve.h"

#include "base/clock.h"
#include "counters/counters.h"
#include "policy/state.h"
#include "sampling/stack.h"
#include "sampling/subregion.h"

#define HALF_LIFE (3600 * SECOND)

/* Four bins to each doubling of the depth, from a 64th of the stack's unit. The last is for all
 * beyond. */
#define BINS 41

#define SCALE_STEP 0.978572 /* An eighth of a bin. */
#define STUB_COST 72        /* With a deadline, a key of 24 bytes, and its share of the index. */

/* Reads of keys that were read or written before. */
struct counts {
    uint64_t by_depth[2][BINS]; /* Of other items, and of strings that are long enough to spill. */
    uint64_t long_bytes;        /* The sizes of those strings, summed. */
    uint64_t misses;
};

struct curve {
    uint64_t size, disk_size, policy; /* The settings under which the counts were taken. */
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

void curve_count(struct arena *arena, uint64_t depth, bool hit, uint64_t weight,
                 uint64_t string_bytes)
{
    struct counts *counts = &curve_of(arena)->counts;
    bool is_long =
        string_bytes >= SPILL_MIN + STUB_COST / 2 && string_bytes <= LARDER_DISK_VALUE_MAX;

    shared_add(curve_count, &counts->by_depth[is_long][bin_of(depth, stack_unit(arena))], weight);
    if (is_long)
        shared_add(curve_count, &counts->long_bytes, weight * string_bytes);
    if (!hit)
        shared_add(curve_miss, &counts->misses, weight);
}

static bool current(const struct arena *arena, const struct curve *curve)
{
    return shared_load(&curve->size) == arena_size(arena) &&
           shared_load(&curve->disk_size) == tier_size(arena) &&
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
    shared_store(curve_size, &curve->disk_size, tier_size(arena));
    shared_store(curve_policy, &curve->policy, shared_load(&arena_header(arena)->policy));
}

/* ---- Estimating ---- */

static const double root[] = {1, 1.189207115, 1.414213562, 1.681792831, 2};

struct sizes {
    double memory, disk;
};

/* The counts so far, and what the cache's counters say of the same reads. */
struct evidence {
    struct curve curve;
    uint64_t lookups[2];
    double unit;
    bool spills;
};

/* Where a depth falls, in bins. It may be fractional. */
static double edge_of(const struct evidence *evidence, double depth)
{
    double ratio = MIN(MAX(depth / evidence->unit * 64, 1), 1024);
    unsigned edge = 0;

    for (; ratio >= 2; edge += 4)
        ratio /= 2;
    while (ratio >= root[edge % 4 + 1])
        edge++;
    return edge + (ratio - root[edge % 4]) / (root[edge % 4 + 1] - root[edge % 4]);
}

/* The reads that are deeper than an edge. */
static double deeper(const uint64_t *by_depth, double edge)
{
    double sum = 0;

    for (int bin = 0; bin < BINS; bin++)
        sum += (double)by_depth[bin] * MAX(0, MIN(bin + 1 - edge, 1));
    return sum;
}

/* The bytes of the memory that the stubs take for each byte on the disk. */
static double stub_cost(const struct evidence *evidence)
{
    const struct counts *counts = &evidence->curve.counts;

    return STUB_COST * deeper(counts->by_depth[true], 0) / MAX((double)counts->long_bytes, 1);
}

static double usable_disk(const struct evidence *evidence, struct sizes sizes)
{
    double cost = stub_cost(evidence);

    return evidence->spills && cost > 0 ? MIN(sizes.disk, sizes.memory / 2 / cost) : 0;
}

/* Past the sample's reach, neither a disk's hits nor its stubs are known to come. */
static double misses_using(const struct evidence *evidence, double size, double usable,
                           double scale)
{
    const struct counts *counts = &evidence->curve.counts;
    double disk = MIN(usable, STACK_SIZES * evidence->unit);
    double memory = size - disk * stub_cost(evidence);

    return deeper(counts->by_depth[false], edge_of(evidence, scale * memory)) +
           deeper(counts->by_depth[true], edge_of(evidence, scale * (memory + disk)));
}

/* Stubs that cost more hits than they give cede all but a sixteenth of the memory. */
static double lru_misses(const struct evidence *evidence, struct sizes sizes, double scale)
{
    double most = usable_disk(evidence, sizes);
    double least = usable_disk(evidence, (struct sizes){sizes.memory / 8, sizes.disk});

    return MIN(misses_using(evidence, sizes.memory, most, scale),
               misses_using(evidence, sizes.memory, least, scale));
}

/* The hits gained by changing to other sizes. Negative for a loss. */
static double gain(const struct evidence *evidence, struct sizes sizes)
{
    const struct sizes present = {(double)evidence->curve.size, (double)evidence->curve.disk_size};
    double all = lru_misses(evidence, present, 0), scale = 1;
    double misses = MIN((double)evidence->curve.counts.misses, all);

    /* A cache that does worse than LRU is modelled as a smaller LRU cache. */
    while (scale > 1.0 / 256 && lru_misses(evidence, present, scale) < misses)
        scale *= SCALE_STEP;

    double before = lru_misses(evidence, present, scale);
    double change = before - lru_misses(evidence, sizes, scale);
    return change > 0 ? change * misses / MAX(before, 1)
                      : change * (all - misses) / MAX(all - before, 1);
}

/*
 * The present hit ratio comes from the counters, and only the differences from the sample. So it
 * does not matter whether a very hot key happens to be sampled.
 */
static double hit_ratio(const struct evidence *evidence, struct sizes sizes)
{
    double hits = (double)evidence->lookups[true] + gain(evidence, sizes);

    return MAX(0, MIN(hits / (double)(evidence->lookups[false] + evidence->lookups[true]), 1));
}

static bool gather(const struct arena *arena, struct evidence *evidence)
{
    shared_read(&evidence->curve, curve_of(arena), sizeof evidence->curve);
    count_lookups(arena, &evidence->curve, evidence->lookups);
    evidence->unit = (double)stack_unit(arena);
    evidence->spills = policy_of(arena)->scope != SCOPE_NONE;
    return evidence->lookups[false] + evidence->lookups[true] && current(arena, &evidence->curve);
}

bool curve_advise(const struct arena *arena, struct larder_advice *advice)
{
    const int present = LARDER_ADVICE_PRESENT;
    struct larder_advice_point *points = advice->points;
    struct evidence evidence;
    bool known = gather(arena, &evidence);

    advice->reads = evidence.lookups[false] + evidence.lookups[true];
    if (!known)
        return false;
    for (int at = 0; at < LARDER_ADVICE_POINTS; at++) {
        points[at].size = (uint64_t)((double)(evidence.curve.size << at / 4) / 4 * root[at % 4]);
        points[at].hit_ratio = hit_ratio(
            &evidence, (struct sizes){(double)points[at].size, (double)evidence.curve.disk_size});
    }
    for (int at = present + 1; at < LARDER_ADVICE_POINTS; at++)
        points[at].hit_ratio = MAX(points[at].hit_ratio, points[at - 1].hit_ratio);
    for (int at = present - 1; at >= 0; at--)
        points[at].hit_ratio = MIN(points[at].hit_ratio, points[at + 1].hit_ratio);
    return true;
}

bool curve_advise_disk(const struct arena *arena, uint64_t disk_size,
                       struct larder_disk_advice *advice)
{
    struct evidence evidence;

    if (!gather(arena, &evidence))
        return false;

    struct sizes sizes = {(double)evidence.curve.size,
                          (double)MIN(disk_size, LARDER_DISK_SIZE_MAX)};
    double usable = usable_disk(&evidence, sizes);
    *advice = (struct larder_disk_advice){
        .hit_ratio = hit_ratio(&evidence, sizes),
        .usable = (uint64_t)usable,
        .at_least = sizes.memory + usable > STACK_SIZES * evidence.unit,
    };
    return true;
}
