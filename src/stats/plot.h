/* How REGION_SAMPLES is shared out. It has 16 KiB or more. */
#ifndef STATS_PLOT_H
#define STATS_PLOT_H

#include <sys/param.h>

#include "stats/samples.h"

enum plot { PLOT_CONTROL, PLOT_STACK, PLOT_CURVE, PLOT_HOT, PLOT_REUSE };

#define STACK_BYTES (9 * CACHE_LINE)
#define CURVE_BYTES (6 * CACHE_LINE)

static inline size_t plot_bytes(const struct arena *arena, enum plot plot)
{
    size_t all = region_bytes(arena, REGION_SAMPLES);
    size_t hot = MIN(all / 4 / CACHE_LINE, 1024) * CACHE_LINE;
    const size_t bytes[] = {CACHE_LINE, STACK_BYTES, CURVE_BYTES, hot,
                            all - CACHE_LINE - STACK_BYTES - CURVE_BYTES - hot};

    return bytes[plot];
}

static inline void *plot_at(const struct arena *arena, enum plot plot)
{
    char *start = arena->region[REGION_SAMPLES];

    for (enum plot before = 0; before < plot; before++)
        start += plot_bytes(arena, before);
    return start;
}

/* Divides each word by a power of two. One that changes meanwhile is left as it is. */
static inline void words_fade(uint64_t *words, size_t count, unsigned halvings)
{
    for (uint64_t *word = words; word < words + count; word++) {
        uint64_t seen = shared_load(word);

        if (seen)
            (void)shared_cas(sample_fade, word, seen, halvings < 64 ? seen >> halvings : 0);
    }
}

static inline void plot_wipe(const struct arena *arena, enum plot plot)
{
    words_fade(plot_at(arena, plot), plot_bytes(arena, plot) / sizeof(uint64_t), 64);
}

/* Picks one of so many by the half of a hash that does not decide whether a key is sampled. */
static inline size_t plot_pick(uint64_t hash, size_t range)
{
    return (hash >> 32) * range >> 32;
}

#endif
