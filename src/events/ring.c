#include "events/ring.h"

#include <sys/param.h>

/*
 *          63  48 47       0              63    19 18    6 5    3 2    0
 *   seal   | lap | checksum |      shape  | offset | key_len | type | kind |
 *
 * The first lap is 1, so that an entry of zeros reads as unwritten.
 */
struct entry {
    uint64_t seal, shape;
};

#define LAP_SHIFT 48
#define OFFSET_SHIFT 19
#define KEY_LEN_SHIFT 6
#define TYPE_SHIFT 3

const struct region_spec events_region = {1, PLACE_FIXED, .fixed = 16 << 10, .optional = true};

struct ring {
    struct ring_heads *heads;
    struct entry *entries;
    unsigned char *bodies;
    uint64_t capacity, body_bytes;
};

static struct ring ring_of(const struct arena *arena)
{
    unsigned char *start = arena->region[REGION_EVENTS];
    uint64_t bytes = region_bytes(arena, REGION_EVENTS) - CACHE_LINE;
    struct ring ring = {.heads = (struct ring_heads *)start,
                        .entries = (struct entry *)(start + CACHE_LINE),
                        .capacity = bytes / 3 / sizeof(struct entry)};

    ring.bodies = (unsigned char *)(ring.entries + ring.capacity);
    ring.body_bytes = bytes - ring.capacity * sizeof(struct entry);
    return ring;
}

static uint16_t lap_of(const struct ring *ring, uint64_t number)
{
    return (uint16_t)(number / ring->capacity + 1);
}

/* The hash is keyed by the arena's secret, so no choice of keys can forge an event. */
static uint64_t seal_of(const struct arena *arena, const struct ring *ring, uint64_t number,
                        uint64_t shape, const struct event *event)
{
    const uint64_t facts[] = {number, shape, event->time, event->hash};

    return (uint64_t)lap_of(ring, number) << LAP_SHIFT |
           arena_hash(arena, facts, sizeof facts) >> (64 - LAP_SHIFT);
}

/* These copy round the end of the array, and return the offset after the bytes. */
static uint64_t body_put(const struct ring *ring, uint64_t offset, const void *from, size_t size)
{
    size_t first = MIN(size, ring->body_bytes - offset);

    shared_write(ring_body, ring->bodies + offset, from, first);
    if (first < size)
        shared_write(ring_body, ring->bodies, (const char *)from + first, size - first);
    return first < size ? size - first : offset + size;
}

static uint64_t body_get(const struct ring *ring, uint64_t offset, void *to, size_t size)
{
    size_t first = MIN(size, ring->body_bytes - offset);

    shared_read(to, ring->bodies + offset, first);
    if (first < size)
        shared_read((char *)to + first, ring->bodies, size - first);
    return first < size ? size - first : offset + size;
}

uint64_t ring_reserve(struct arena *arena)
{
    return shared_add(ring_reserve, &ring_of(arena).heads->events, 1) - 1;
}

/*
 * Order: the seal is released last. Pairs with the acquire in ring_read().
 *
 * Crash: before the seal, a hole.
 */
void ring_write(struct arena *arena, uint64_t number, const struct event *event)
{
    struct ring ring = ring_of(arena);
    struct entry *entry = &ring.entries[number % ring.capacity];
    size_t size = sizeof event->time + event->key_len;

    /* We have been lapped: readers count this event as lost, and a newer one owns the entry. */
    if (shared_load(&ring.heads->events) - number > ring.capacity)
        return;

    uint64_t offset = (shared_add(ring_extend, &ring.heads->bytes, size) - size) % ring.body_bytes;
    uint64_t shape = offset << OFFSET_SHIFT | event->key_len << KEY_LEN_SHIFT |
                     event->type << TYPE_SHIFT | event->kind;

    offset = body_put(&ring, offset, &event->time, sizeof event->time);
    body_put(&ring, offset, event->key, event->key_len);
    shared_store(ring_shape, &entry->shape, shape);
    shared_release(ring_seal, &entry->seal, seal_of(arena, &ring, number, shape, event));
}

struct ring_heads ring_heads(const struct arena *arena)
{
    const struct ring_heads *heads = ring_of(arena).heads;
    uint64_t events = shared_acquire(&heads->events);

    return (struct ring_heads){events, shared_load(&heads->bytes)};
}

uint64_t ring_capacity(const struct arena *arena)
{
    return ring_of(arena).capacity;
}

bool ring_advanced_far(const struct arena *arena, const struct ring_heads *then)
{
    struct ring ring = ring_of(arena);
    struct ring_heads now = ring_heads(arena);

    return now.events - then->events > ring.capacity / 4 ||
           now.bytes - then->bytes > ring.body_bytes / 4;
}

enum reading ring_read(const struct arena *arena, uint64_t number, void *key, struct event *event)
{
    struct ring ring = ring_of(arena);
    const struct entry *entry = &ring.entries[number % ring.capacity];
    uint64_t seal = shared_acquire(&entry->seal);
    uint64_t shape = shared_load(&entry->shape), offset = shape >> OFFSET_SHIFT;

    if (seal >> LAP_SHIFT != lap_of(&ring, number))
        return READING_UNWRITTEN;
    *event = (struct event){.kind = shape % (1U << TYPE_SHIFT),
                            .type = shape % (1U << KEY_LEN_SHIFT) >> TYPE_SHIFT,
                            .key = key,
                            .key_len = shape % (1U << OFFSET_SHIFT) >> KEY_LEN_SHIFT};
    if (offset >= ring.body_bytes || event->key_len > LARDER_KEY_MAX)
        return READING_TORN;

    offset = body_get(&ring, offset, &event->time, sizeof event->time);
    body_get(&ring, offset, key, event->key_len);
    event->hash = arena_hash(arena, key, event->key_len);
    return seal == seal_of(arena, &ring, number, shape, event) ? READING_INTACT : READING_TORN;
}
