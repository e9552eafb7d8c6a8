/*
 * Writers can make the reader of a big value start over again and again. It may then take a reader
 * pin, which asks the cleaner to keep that version's chunks. The pin is advisory: the reader still
 * validates all that it reads. It lapses unless it is renewed, so a stopped or dead reader keeps
 * nothing for long.
 */
#ifndef STORE_READER_PINS_H
#define STORE_READER_PINS_H

#include "store/snapshot.h"

enum { REGION_READER_PINS = 12 };
extern const struct region_spec reader_pins_region;

/* How many times a reader starts over before it takes a pin. */
#define LOSSES_BEFORE_PIN 2

/* Starts zeroed, which pins nothing. Every call accepts that state. */
struct reader_pin {
    struct reader_pin_entry *entry;
    uint64_t until;
};

/* Pins a version in place of any other. Pins nothing if the handle is read-only or none is free. */
void reader_pin_take(struct arena *arena, struct reader_pin *reader_pin, unsigned kind,
                     const struct descriptor *descriptor);

/* Call this every few chunks. */
void reader_pin_renew(struct reader_pin *reader_pin);

void reader_pin_release(struct arena *arena, struct reader_pin *reader_pin);

/* Does any reader hold a pin? */
bool reader_pins_exist(const struct arena *arena);

/* For the cleaner: does a pin cover this chunk? If so, it becomes orphan bytes on release. */
bool reader_pins_keep(struct arena *arena, const struct record *chunk);

/* Reports as orphan bytes whatever was kept for pins that have lapsed. */
void reader_pins_collect(struct arena *arena);

#endif
