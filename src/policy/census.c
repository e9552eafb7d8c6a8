#include "policy/census.h"

#define SLICE 16 /* So many samples cost about as much as cleaning one segment. */

_Static_assert(sizeof(struct census) == sizeof(uint64_t), "it is stored as one word");

/* The first eviction, and one after a long lull, has no result to go by, and takes all samples. */
unsigned census_resume(const struct arena *arena, struct census *census)
{
    const struct policy_control *control = policy_control(arena);
    uint64_t until = shared_load(&control->spares) / (SPARE_ALL + 1), now = log_sequence(arena);
    uint64_t word = shared_load(&control->census);

    memcpy(census, &word, sizeof word);
    if (census->tried >= CENSUS_SAMPLES ||
        (now < until ? until - now : now - until) > log_segments(arena) / 4) {
        *census = (struct census){0};
        return CENSUS_SAMPLES;
    }
    return now < until ? 0 : SLICE;
}

/* The extra sixteenth allows for the error of the sample. */
static bool under_half(unsigned part, unsigned descriptor)
{
    return part * 16 < descriptor * 9;
}

/* A scan shows as many unused items, among those that may be evicted. */
static unsigned spares_for(const struct census *census)
{
    bool untimed = under_half(census->untimed, census->sampled);
    unsigned evictable = census->sampled - (untimed ? census->untimed : 0);
    unsigned unused = census->unused_timed + (untimed ? 0 : census->unused_untimed);

    return (untimed ? SPARE_UNTIMED : 0) |
           (under_half(evictable - unused, evictable) ? SPARE_HEAT : 0);
}

void census_save(struct arena *arena, const struct census *census)
{
    struct policy_control *control = policy_control(arena);
    bool complete = census->tried >= CENSUS_SAMPLES;
    uint64_t word = 0;

    if (!complete)
        memcpy(&word, census, sizeof word);
    shared_store(census_save, &control->census, word);
    if (!complete)
        return;

    /* Evicting a few untimed items may bring them under half again, so look again at once. */
    unsigned spares = spares_for(census);
    bool near_half = !(spares & SPARE_UNTIMED) && census->untimed * 4 < census->sampled * 3;
    uint64_t until = log_sequence(arena) + (near_half ? 0 : log_segments(arena) / 5);

    shared_store(census_complete, &control->spares, until * (SPARE_ALL + 1) + spares);
}
