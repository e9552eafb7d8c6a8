/* Finding slots. The index knows hashes and locations, never keys. */
#ifndef INDEX_PROBE_H
#define INDEX_PROBE_H

#include "index/pages.h"

/* No key is further than this from its home bucket. A page has at least as many buckets. */
#define PROBE_MAX 128

/* A slot, and how a hash led to it. */
struct place {
    uint64_t *slot;
    uint64_t hash, shape;
    struct spot spot;
    unsigned step; /* How many buckets from home it is. */
    bool draining; /* The hash's page in the old table is being drained. */
};

/* Probes wrap around within the page. An odd stride visits every bucket. */
static ALWAYS_INLINE uint32_t probe_stride(unsigned class)
{
    return 2 * class + 1;
}

static ALWAYS_INLINE void spot_step(const struct arena *arena, struct spot *spot, uint32_t stride)
{
    spot->at = (spot->at + stride) & (page_buckets(arena) - 1);
}

/* A quarter of inserts go on to the second bucket. Near a page's end, this guesses it wrong. */
static ALWAYS_INLINE void index_prefetch_to_write(const struct bucket *home, uint64_t hash)
{
    prefetch_to_write(home);
    __builtin_prefetch(home + probe_stride(tag_class(hash_tag(hash))));
}

/*
 * Loads a slot, with the stages of a move hidden.
 *
 * Order: pairs with the barrier in index_change() and index_claim(), so the record's bytes are
 * there.
 */
static ALWAYS_INLINE uint64_t place_load(const struct place *place)
{
    return slot_as_read(shared_acquire(place->slot));
}

/*
 * Walks the slots that have a hash's tag. It ends only after a whole walk under one shape, so it
 * may give a slot twice.
 */
struct probe {
    struct place *place; /* Where probe_next() puts each slot. */
    unsigned matches;
    bool has_second; /* The new table is still to come. */
};

/* Starts a walk at the home bucket. */
static ALWAYS_INLINE void probe_start(struct probe *probe, struct arena *arena, uint64_t hash,
                                      struct place *place)
{
    uint64_t shape = index_shape(arena);
    struct route route = route_of(arena, shape, hash);

    place->hash = hash;
    place->shape = shape;
    place->step = 0;
    place->draining = route.draining;
    *probe = (struct probe){place, 0, route.draining};
    if (caa_likely(home_find(arena, route.first, hash, &place->spot)))
        probe->matches = bucket_match(&place->spot.page[place->spot.at], hash_tag(hash));
    else
        place->step = PROBE_MAX;
}

/* Moves to the next bucket that has a match. */
bool probe_advance(struct probe *probe, struct arena *arena);

static ALWAYS_INLINE bool probe_overflows(const struct place *place)
{
    return place->step + 1 < PROBE_MAX &&
           bucket_overflow(&place->spot.page[place->spot.at], tag_class(hash_tag(place->hash)));
}

static ALWAYS_INLINE bool probe_next(struct probe *probe, struct arena *arena)
{
    struct place *place = probe->place;

    if (!probe->matches) {
        if (!probe_overflows(place) && !probe->has_second && shape_holds(arena, place->shape))
            return false;
        if (!probe_advance(probe, arena))
            return false;
    }
    place->slot = &place->spot.page[place->spot.at].slot[__builtin_ctz(probe->matches)];
    probe->matches &= probe->matches - 1;
    return true;
}

/* Finds the slot that points to a location, and returns its word as place_load() does, or 0. */
static ALWAYS_INLINE uint64_t index_locate(struct arena *arena, uint64_t hash, uint64_t location,
                                           struct place *place)
{
    struct probe probe;

    for (probe_start(&probe, arena, hash, place); probe_next(&probe, arena);) {
        uint64_t word = place_load(place);

        if (slot_location(word) == location && shape_holds(arena, place->shape))
            return word;
    }
    return 0;
}

/*
 * Walks the slots in use, in no set order, from a position that starts at 0. During a migration it
 * may repeat or miss some. The place has no hash.
 */
bool index_walk(struct arena *arena, uint64_t *position, struct place *place);

/* A position from which a walk gives a random sample. */
uint64_t index_random_position(const struct arena *arena);

#endif
