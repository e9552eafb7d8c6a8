/*
 * A reader of a big value can lose to writers again and again. It may then ask the cleaner to keep
 * that version's pieces. A hold is only advice: the reader still validates all that it reads. It
 * lapses unless it is renewed, so a stopped or dead reader keeps nothing for long.
 */
#ifndef STORE_HOLDS_H
#define STORE_HOLDS_H

#include "store/sight.h"

enum { REGION_HOLDS = 12 };
extern const struct region_spec holds_region;

/* How often a reader starts over before it asks. */
#define LOSSES_BEFORE_HOLD 2

/* Starts zeroed. Every call accepts one that holds nothing. */
struct hold {
    struct hold_entry *entry;
    uint64_t until;
};

/* Lets go of what it held. Holds nothing if the handle is read-only, or the table full. */
void hold_take(struct arena *arena, struct hold *hold, unsigned kind, const struct whole *whole);

/* Call this every few pieces. */
void hold_renew(struct hold *hold);

void hold_release(struct arena *arena, struct hold *hold);

/* For the cleaner: does a reader want this piece? If so, the sweep is owed it afterwards. */
bool holds_keep(struct arena *arena, const struct record *piece);

/* Releases the holds that have lapsed. */
void holds_collect(struct arena *arena);

#endif
