/*
 * A reader of a big value can lose to writers again and again. It may then ask the cleaner to keep
 * that version's chunks. A hold is only advice: the reader still validates all that it reads. It
 * lapses unless it is renewed, so a stopped or dead reader keeps nothing for long.
 */
#ifndef STORE_READER_PINS_H
#define STORE_READER_PINS_H

#include "store/snapshot.h"

enum { REGION_READER_PINS = 12 };
extern const struct region_spec reader_pins_region;

/* How often a reader starts over before it asks. */
#define LOSSES_BEFORE_PIN 2

/* Starts zeroed. Every call accepts one that holds nothing. */
struct reader_pin {
    struct reader_pin_entry *entry;
    uint64_t until;
};

/* Lets go of what it held. Holds nothing if the handle is read-only, or the table full. */
void reader_pin_take(struct arena *arena, struct reader_pin *reader_pin, unsigned kind,
                     const struct descriptor *descriptor);

/* Call this every few chunks. */
void reader_pin_renew(struct reader_pin *reader_pin);

void reader_pin_release(struct arena *arena, struct reader_pin *reader_pin);

/* For the cleaner: does a reader want this chunk? If so, the sweep is owed it afterwards. */
bool reader_pins_keep(struct arena *arena, const struct record *chunk);

/* Releases the holds that have lapsed. */
void reader_pins_collect(struct arena *arena);

#endif
