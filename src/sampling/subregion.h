/* How REGION_SAMPLES is shared out. It has 16 KiB or more. */
#ifndef SAMPLING_SUBREGION_H
#define SAMPLING_SUBREGION_H

#include <sys/param.h>

#include "sampling/samples.h"

enum subregion {
    SUBREGION_CONTROL,
    SUBREGION_WRITES,
    SUBREGION_STACK,
    SUBREGION_CURVE,
    SUBREGION_HOT,
    SUBREGION_REUSE
};

#define CONTROL_BYTES (2 * CACHE_LINE) /* Processors fetch lines in pairs. */
#define STACK_BYTES (9 * CACHE_LINE)
#define CURVE_BYTES (12 * CACHE_LINE)

static inline size_t subregion_bytes(const struct arena *arena, enum subregion subregion)
{
    size_t all = region_bytes(arena, REGION_SAMPLES);
    size_t hot = MIN(all / 4 / CACHE_LINE, 1024) * CACHE_LINE;
    const size_t bytes[] = {
        CONTROL_BYTES, CACHE_LINE,
        STACK_BYTES,   CURVE_BYTES,
        hot,           all - CONTROL_BYTES - CACHE_LINE - STACK_BYTES - CURVE_BYTES - hot};

    return bytes[subregion];
}

static inline void *subregion_at(const struct arena *arena, enum subregion subregion)
{
    char *start = arena->region[REGION_SAMPLES];

    for (enum subregion before = 0; before < subregion; before++)
        start += subregion_bytes(arena, before);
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

static inline void subregion_wipe(const struct arena *arena, enum subregion subregion)
{
    words_fade(subregion_at(arena, subregion), subregion_bytes(arena, subregion) / sizeof(uint64_t),
               64);
}

/* An index below `range`, from the hash's high half. The low half decides if a key is sampled. */
static inline size_t subregion_pick(uint64_t hash, size_t range)
{
    return (hash >> 32) * range >> 32;
}

#endif
