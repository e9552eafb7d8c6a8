/*
 * A census samples the log's bytes, to tell the default policy what kinds of item fill the cache.
 * Evicting writers take it a slice at a time, about four times in a lap of the log, and keep the
 * partial counts in struct policy_control. A race only loses, repeats or mixes up a slice.
 *
 * What a complete census decides is one word, `spares`:
 *
 *   63                             8 7          4 3          0
 *   | the sequence until which it holds | small classes | enum spare |
 */
#ifndef POLICY_CENSUS_H
#define POLICY_CENSUS_H

#include "log/record.h"
#include "policy/policy.h"

#define CENSUS_SAMPLES 256 /* A share is then off by about 3% of the cache. */
#define SIZE_CLASSES 16

/* Counts of samples, by where they fell. An original is an item that is not known to be a copy. */
struct census {
    uint16_t tried;
    uint16_t sampled;        /* Those that fell in a sealed segment. */
    uint16_t untimed;        /* In an original with no TTL. */
    uint16_t cold_originals; /* In an original with a TTL and no heat. */
    uint16_t idle;           /* In an item that is on an extra lap, and not counted as untimed. */

    /* In an original in main that was never used: with no TTL, or with one. */
    uint16_t unused_untimed, unused_others;

    uint16_t by_size[SIZE_CLASSES];
};

/* What the cleaner leaves alone for the time being. */
enum spare {
    SPARE_UNTIMED = 1,   /* Originals with no TTL, until they have been idle for IDLE_MAX laps. */
    SPARE_FOR_GOOD = 2,  /* Such originals are so few that their idle laps are not counted. */
    SPARE_HEAT = 4,      /* A scan is passing, so items in main keep their heat when copied. */
    SPARE_ORIGINALS = 8, /* Originals with a TTL, for EXTRA_LAPS. */
    SPARE_SMALL = 16,    /* Times n: items of a size class below n, for EXTRA_LAPS. */
    SPARE_ALL = SPARE_SMALL * SIZE_CLASSES - 1,
};

/*
 * An item with full heat survives this many laps of the log without being used. So a cold item that
 * gets as many extra laps outlasts whatever was last used before it, as it would under LRU.
 */
#define EXTRA_LAPS COUNTER_MAX

/* Is this an original, meaning not known to be a copy, with no TTL? */
static inline bool is_untimed_original(const struct record *item)
{
    return !item->field[FIELD_DEADLINE] && !record_is_copy(item);
}

/* Class 0 is under 32 bytes, and each further class doubles the limit. */
static inline unsigned size_class(const struct record *item)
{
    unsigned doublings = 59 - (unsigned)__builtin_clzll(record_footprint(item) | 16);

    return doublings < SIZE_CLASSES ? doublings : SIZE_CLASSES - 1;
}

/* Does this item stay, however cold it is and however badly a write needs space? */
static inline bool spares_untimed(unsigned spares, const struct record *item, unsigned heat)
{
    return spares & SPARE_UNTIMED && is_untimed_original(item) && idle_laps(heat) < IDLE_MAX;
}

/* Does this cold item get another lap of the log? */
static inline bool spares_cold(unsigned spares, const struct record *item, unsigned heat)
{
    return idle_laps(heat) < EXTRA_LAPS &&
           (size_class(item) < spares / SPARE_SMALL ||
            (spares & SPARE_ORIGINALS && item->field[FIELD_DEADLINE] && !record_is_copy(item)));
}

/* The heat of a cold item that has been spared. */
static inline unsigned spared_idle(unsigned spares, const struct record *item, unsigned heat)
{
    return spares & SPARE_FOR_GOOD && is_untimed_original(item) ? heat : heat + IDLE_LAP;
}

/* What to add to the heat of a warm item that has been spared. A copy's extra laps include these.
 */
static inline unsigned warm_idle(const struct record *item, unsigned heat)
{
    return record_is_copy(item) ? MIN(idle_laps(heat) + 1, EXTRA_LAPS) * IDLE_LAP : 0;
}

/* Gives the census so far, and how many samples to add to it now, which is mostly 0. */
unsigned census_resume(const struct arena *arena, struct census *census);

/* Counts a sample that fell in an item of that warmth, in a segment of that queue, under those
 * spares. */
void census_count(struct census *census, const struct record *item, unsigned warmth, unsigned queue,
                  unsigned spares);

/* Keeps a census for the next slice or, if it is complete, acts on it. */
void census_save(struct arena *arena, const struct census *census);

/* The bits of enum spare, as of the last complete census. */
unsigned census_spares(const struct arena *arena);

#endif
