/*
 * The event ring. Events are numbered, and each has an entry and a body, in two circular arrays:
 *
 *   | heads | entries: a third | bodies: a time and a key each, end to end |
 *
 * A writer draws its number before the step that removes the item, and writes the event after it.
 * So no removal goes unnumbered, and whoever dies in between leaves a hole that readers can count.
 *
 * Nothing keeps a writer that was stopped for a lap from writing over newer events. So a reader
 * believes only what matches a checksum of the number, the entry and the body.
 */
#ifndef EVENTS_RING_H
#define EVENTS_RING_H

#include "arena/arena.h"

enum { REGION_EVENTS = 11 };
extern const struct region_spec events_region;

/* The kind of an event to skip: its writer lost the race to remove the key. */
#define EVENT_VOID 0

struct event {
    unsigned kind, type;
    uint64_t time;
    const void *key;
    size_t key_len;
    uint64_t hash; /* Of the key. */
};

/* How many numbers, and how many bytes of bodies, have been given out. */
struct ring_heads {
    uint64_t events, bytes;
};

static inline bool ring_exists(const struct arena *arena)
{
    return region_bytes(arena, REGION_EVENTS);
}

uint64_t ring_reserve(struct arena *arena);
void ring_write(struct arena *arena, uint64_t number, const struct event *event);

struct ring_heads ring_heads(const struct arena *arena);

/* How many entries there are. */
uint64_t ring_capacity(const struct arena *arena);

/* Have writers advanced by more than a quarter of either array since `then`? */
bool ring_advanced_far(const struct arena *arena, const struct ring_heads *then);

enum reading {
    READING_INTACT,
    READING_UNWRITTEN, /* Its writer may still write it. */
    READING_TORN,
};

/* Reads the event of a number that has been given out. `key` must hold LARDER_KEY_MAX bytes. */
enum reading ring_read(const struct arena *arena, uint64_t number, void *key, struct event *event);

#endif
