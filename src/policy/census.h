/*
 * A census samples the log's bytes, to tell the default policy what kinds of item fill the cache.
 * Evicting writers take it in slices, about four times in a turn of the log, and keep it in
 * struct policy_control meanwhile. Writers that race only lose, repeat or blur a slice.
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

/* Counts of samples. */
struct census {
    uint16_t tried;
    uint16_t sampled;        /* Those that fell in a sealed segment. */
    uint16_t untimed;        /* In an original with no TTL. */
    uint16_t cold_originals; /* In an original with a TTL and no heat. */
    uint16_t idle;           /* In an item that is on an extra turn, and not counted as untimed. */

    /* In an item that is in main and has never been used: those counted as untimed, and others. */
    uint16_t unused_untimed, unused_others;

    uint16_t by_size[SIZE_CLASSES];
};

/* What the cleaner leaves alone for the time being. */
enum spare {
    SPARE_UNTIMED = 1,   /* Originals with no TTL, until they have been idle for IDLE_MAX turns. */
    SPARE_FOR_GOOD = 2,  /* Those are so few that their idle turns are not counted. */
    SPARE_HEAT = 4,      /* Heat in main: a scan is passing, and says nothing of the rest. */
    SPARE_ORIGINALS = 8, /* Originals with a TTL, for EXTRA_TURNS. */
    SPARE_SMALL = 16,    /* Times a number: the size classes below it, for EXTRA_TURNS. */
    SPARE_ALL = SPARE_SMALL * SIZE_CLASSES - 1,
};

/*
 * An item that has full heat and is not used again survives so many turns. One that is given as
 * many outlasts whatever was last used before it, as it would under LRU.
 */
#define EXTRA_TURNS COUNTER_MAX

/* An original is whatever is not known to be a copy. This one has no TTL either. */
static inline bool is_untimed_original(const struct record *item)
{
    return !item->field[FIELD_DEADLINE] && !record_is_copy(item);
}

/* Class 0 is under 32 bytes, and each of the others reaches twice as far. */
static inline unsigned size_class(const struct record *item)
{
    unsigned doublings = 59 - (unsigned)__builtin_clzll(record_footprint(item) | 16);

    return doublings < SIZE_CLASSES ? doublings : SIZE_CLASSES - 1;
}

/* Does this item stay, however cold it is and however badly a write needs space? */
static inline bool spares_untimed(unsigned spares, const struct record *item, unsigned heat)
{
    return spares & SPARE_UNTIMED && is_untimed_original(item) && idle_turns(heat) < IDLE_MAX;
}

/* Does this cold item get another turn of the log? */
static inline bool spares_cold(unsigned spares, const struct record *item, unsigned heat)
{
    return idle_turns(heat) < EXTRA_TURNS &&
           (size_class(item) < spares / SPARE_SMALL ||
            (spares & SPARE_ORIGINALS && item->field[FIELD_DEADLINE] && !record_is_copy(item)));
}

/* The heat of a cold item that has been spared. */
static inline unsigned spared_idle(unsigned spares, const struct record *item, unsigned heat)
{
    return spares & SPARE_FOR_GOOD && is_untimed_original(item) ? heat : heat + IDLE_TURN;
}

/* Gives the census so far, and how many samples to add to it now, which is mostly 0. */
unsigned census_resume(const struct arena *arena, struct census *census);

/* Counts a sample that fell in an item of that warmth, in a segment of that queue. */
void census_count(struct census *census, const struct record *item, unsigned warmth,
                  unsigned queue);

/* Keeps a census for the next slice or, if it is complete, acts on it. */
void census_save(struct arena *arena, const struct census *census);

/* The bits of enum spare, as of the last complete census. */
unsigned census_spares(const struct arena *arena);

#endif
