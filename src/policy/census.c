#include "policy/census.h"

#include "policy/state.h"

/* How many samples each victim adds. A census then takes about a sixteenth of a lap of the log. */
static unsigned slice_of(const struct arena *arena)
{
    return MAX(2, MIN(16 * CENSUS_SAMPLES / MAX(log_segments(arena), 1), 16));
}

unsigned census_spares(const struct arena *arena)
{
    return shared_load(&policy_control(arena)->spares) & SPARE_ALL;
}

/*
 * With no recent result, as at the first eviction or after a long lull, take all samples at once.
 */
unsigned census_resume(const struct arena *arena, struct census *census)
{
    const struct policy_control *control = policy_control(arena);
    uint64_t until = shared_load(&control->spares) / (SPARE_ALL + 1), now = log_sequence(arena);
    bool current = until && (now < until ? until - now : now - until) <= log_segments(arena) / 4;

    if (current && now < until)
        return 0;
    shared_read(census, &control->census, sizeof *census);
    if (current && census->tried < CENSUS_SAMPLES)
        return slice_of(arena);
    *census = (struct census){0};
    return CENSUS_SAMPLES;
}

void census_count(struct census *census, const struct record *item, unsigned warmth, unsigned queue,
                  unsigned spares)
{
    census->by_size[size_class(item)]++;
    if (is_untimed_original(item)) {
        census->untimed++;
        census->unused_untimed += queue == QUEUE_MAIN && !(warmth & (WARMTH_READ | COUNTER_MAX));
        return;
    }
    census->unused_others += queue == QUEUE_MAIN && !warmth && !record_is_copy(item);
    census->idle += idle_laps(warmth & WARMTH_HEAT) > 0 && !(warmth & COUNTER_MAX) &&
                    spares_cold(spares, item, 0);
    census->cold_originals += !record_is_copy(item) && !(warmth & COUNTER_MAX);
}

/* The extra sixteenth allows for the error of the sample. */
static bool under_half(unsigned part, unsigned total)
{
    return part * 16 < total * 9;
}

/*
 * Returns how many size classes count as small. Small items are cheap to keep, and sessions, locks
 * and counters mostly are small. The limit is the largest power of two such that the items under
 * twice that size take less than a quarter of the bytes. So if all items are of about one size none
 * is small, and small items cannot crowd out the others.
 */
static unsigned small_classes(const struct census *census)
{
    unsigned total = 0, classes = 0;

    for (unsigned i = 0; i < SIZE_CLASSES; i++)
        total += census->by_size[i];
    for (unsigned below = census->by_size[0]; classes + 1 < SIZE_CLASSES; classes++) {
        below += census->by_size[classes + 1];
        if (below * 4 >= total)
            break;
    }
    return classes;
}

/*
 * A scan of sets shows up as a high share of never-used originals among the items not being spared.
 * Unused copies in main are keys that came back, and they need the stale items to cool.
 */
static unsigned spares_for(const struct census *census)
{
    bool untimed = under_half(census->untimed, census->sampled);
    unsigned evictable = census->sampled - census->idle - (untimed ? census->untimed : 0);
    unsigned unused = census->unused_others + (untimed ? 0 : census->unused_untimed);

    return (untimed ? SPARE_UNTIMED : 0) |
           (census->untimed * 16 < census->sampled ? SPARE_FOR_GOOD : 0) |
           (under_half(evictable - unused, evictable) ? SPARE_HEAT : 0) |
           (census->cold_originals * 8 < census->sampled ? SPARE_ORIGINALS : 0) |
           small_classes(census) * SPARE_SMALL;
}

void census_save(struct arena *arena, const struct census *census)
{
    static const struct census empty;
    struct policy_control *control = policy_control(arena);
    bool complete = census->tried >= CENSUS_SAMPLES;

    shared_write(census_save, &control->census, complete ? &empty : census, sizeof *census);
    if (!complete)
        return;

    /* Evicting a few untimed items may bring them under half again, so look again at once. */
    unsigned spares = spares_for(census);
    bool near_half = !(spares & SPARE_UNTIMED) && census->untimed * 4 < census->sampled * 3;
    uint64_t until = log_sequence(arena) + (near_half ? 0 : log_segments(arena) / 5);

    shared_store(census_complete, &control->spares, until * (SPARE_ALL + 1) + spares);
}
