/*
 * A census samples the log's bytes, to tell the default policy what kinds of item fill the cache.
 * Evicting writers take it in slices, about four times in a turn of the log. Two words of
 * struct policy_control hold its state. Writers that race only lose or repeat a slice.
 *
 *   census   the struct census that is under way
 *
 *            63                            2 1          0
 *   spares   | the sequence until which it holds | enum spare |
 */
#ifndef POLICY_CENSUS_H
#define POLICY_CENSUS_H

#include "policy/state.h"

#define CENSUS_SAMPLES 256 /* A share is then off by about 3% of the cache. */

struct census {
    uint64_t tried : 12;
    uint64_t sampled : 12; /* Those that fell in a sealed segment. */
    uint64_t untimed : 12; /* Those in an item with no TTL. */

    /* Those in an item that is in main and has never been used. */
    uint64_t unused_timed : 12, unused_untimed : 12;
};

/* What the cleaner leaves alone for the time being. */
enum spare {
    SPARE_UNTIMED = 1, /* Items with no TTL, however cold. */
    SPARE_HEAT = 2,    /* Heat in main: a scan is passing through, and says nothing of the rest. */
    SPARE_ALL = 3,
};

/* Gives the census so far, and how many samples to add to it now, which is mostly 0. */
unsigned census_resume(const struct arena *arena, struct census *census);

/* Keeps a census for the next slice or, if it is complete, acts on it. */
void census_save(struct arena *arena, const struct census *census);

/* The bits of enum spare, as of the last complete census. */
static inline unsigned census_spares(const struct arena *arena)
{
    return shared_load(&policy_control(arena)->spares) & SPARE_ALL;
}

#endif
