/* Claiming, changing and moving slots. Each of these pins the page that it writes to. */
#ifndef INDEX_INDEX_H
#define INDEX_INDEX_H

#include "index/probe.h"

/* What a key takes of a table at the usual load, rounded down. */
#define INDEX_BYTES_PER_KEY 12

/* About how many slots are in use. */
static inline uint64_t index_used(const struct arena *arena)
{
    return (uint64_t)MAX((int64_t)shared_load(&index_control(arena)->used), 0);
}

/* Counts a slot as filled or emptied. A lane reports its count now and then. */
static ALWAYS_INLINE void index_count(const struct arena *arena, struct lane *lane, int change)
{
    uint64_t count = (uint64_t)lane->slots + (uint64_t)change, most = page_buckets(arena) / 32;

    if (caa_unlikely(count + most > 2 * most)) {
        shared_add(index_count, &index_control(arena)->used, count);
        count = 0;
    }
    shared_store(lane_count_slots, &lane->slots, (int64_t)count);
}

/* Pins a place's page. Returns false if the shape has changed, so that the page may be gone. */
static ALWAYS_INLINE bool place_pin(const struct arena *arena, struct lane *lane,
                                    const struct place *place)
{
    lane_pin(lane, PIN_PAGE, place->spot.segment);
    return index_shape(arena) == place->shape;
}

/* If an insert must probe more buckets than this, the index is crowded. */
#define CROWDED_STEPS 32

/* Goes from a hash's home bucket to an empty slot within `steps` buckets. */
static ALWAYS_INLINE bool spot_vacancy(const struct arena *arena, unsigned steps,
                                       struct place *place)
{
    for (place->step = 0; place->step < steps; place->step++) {
        struct bucket *bucket = &place->spot.page[place->spot.at];

        for (unsigned empty = bucket_match(bucket, 0); empty; empty &= empty - 1)
            if (!shared_load(place->slot = &bucket->slot[__builtin_ctz(empty)]))
                return true;
        spot_step(arena, &place->spot, probe_stride(tag_class(hash_tag(place->hash))));
    }
    return false;
}

/* The same, in the table that takes the hash's inserts now. */
bool index_vacancy(struct arena *arena, uint64_t hash, unsigned steps, struct place *place);

/* Raises or lowers the overflow counts of the buckets before a place, whose page is pinned. */
void index_count_overflow(const struct arena *arena, const struct place *place, int change);

/*
 * Stores a tentative `word` in the empty slot at a place whose page is pinned, unless it is taken.
 *
 * Order: a full barrier. The record's bytes land before the slot does, and the claim before the
 * caller's search for a twin and its check of the shape.
 */
static ALWAYS_INLINE bool place_claim(const struct arena *arena, const struct place *place,
                                      uint64_t word)
{
    if (place->step)
        index_count_overflow(arena, place, 1);
    if (caa_likely(shared_cas(index_claim, place->slot, 0, word)))
        return true;
    index_count_overflow(arena, place, -1);
    return false;
}

/*
 * As place_claim(), but pins the page. If the slot has been taken, or the shape has changed, finds
 * another and updates *place. Returns false if there is none.
 */
bool index_claim(struct arena *arena, struct lane *lane, struct place *place, uint64_t word);

/* Empties a slot that index_claim() filled, if nobody has ousted it. Returns false if one has. */
bool index_withdraw(const struct arena *arena, const struct place *place, uint64_t word);

bool index_change_slowly(struct arena *arena, struct lane *lane, struct place *place,
                         uint64_t *seen, uint64_t word);

/*
 * Changes a slot from *seen to `word`, which may be 0. Follows the key if it has moved, and updates
 * *place. Returns false if anything but its warmth has changed first, or if it was in the middle of
 * a move. If only the warmth has changed, the newer warmth is kept, and *seen is updated. The
 * caller has pinned or owns the old record's segment, so that location cannot be reused meanwhile.
 *
 * Order: a full barrier. Pairs with the acquiring load in place_load().
 */
static ALWAYS_INLINE bool index_change(struct arena *arena, struct lane *lane, struct place *place,
                                       uint64_t *seen, uint64_t word)
{
    if (caa_unlikely(place->draining || !place_pin(arena, lane, place) ||
                     !shared_cas(index_change, place->slot, *seen, word)) &&
        !index_change_slowly(arena, lane, place, seen, word))
        return false;
    if (!word) {
        if (place->step)
            index_count_overflow(arena, place, -1);
        index_count(arena, lane, -1);
    }
    return true;
}

/* Sets a slot's warmth, unless the slot or the shape has changed since it was `seen`. */
static inline void index_warm(const struct arena *arena, struct lane *lane,
                              const struct place *place, uint64_t seen, unsigned warmth)
{
    if (place_pin(arena, lane, place))
        (void)shared_cas(index_warm, place->slot, seen, slot_with_warmth(seen, warmth));
}

/*
 * Sets SLOT_DEAD for a caller that has no lane. Returns false if the slot was not as `seen`, or if
 * it was in the middle of a move.
 */
bool index_mark_unpinned(struct arena *arena, const struct place *place, uint64_t seen);

#endif
