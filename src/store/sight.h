/*
 * Reading, which takes nothing and so can be stopped anywhere: load the slot, the segment's stamp
 * and the slot again; read the record; then check the stamp.
 *
 * The second load shows that the slot pointed to the record while the stamp had that value. A
 * segment's stamp changes before its bytes do, so if it is the same afterwards, what was read is
 * that record, whole. Until then it may be anything, and is only bounds-checked.
 */
#ifndef STORE_SIGHT_H
#define STORE_SIGHT_H

#include "arena/clock.h"
#include "arena/link.h"
#include "index/index.h"
#include "log/segment.h"

struct key {
    const void *bytes;
    size_t length;
    uint64_t hash;
};

/* A slot and its record, as they were at one instant. The key and body point into the log. */
struct sight {
    struct place place;
    uint64_t word, stamp;
    struct record record;
};

enum standing {
    STANDING_LIVE,
    STANDING_EXPIRED,
    STANDING_LEASED,  /* Whether or not the lease has run out. */
    STANDING_CLEARED, /* Or behind a link that is down, which only a clear brings up. */
};

static ALWAYS_INLINE struct key key_make(const struct arena *arena, const void *bytes,
                                         size_t length)
{
    return (struct key){bytes, length, arena_hash(arena, bytes, length)};
}

static inline uint32_t sight_segment(const struct arena *arena, const struct sight *sight)
{
    return segment_of(arena, slot_location(sight->word));
}

/*
 * Loads the word and the stamp. Returns false if the slot is empty, or points outside the file.
 *
 * Order: each load acquires. The first pairs with the barrier in index_change() and index_claim(),
 * so the record's bytes are there. The others keep the three in order, and before the record.
 */
static ALWAYS_INLINE bool sight_load(struct arena *arena, struct sight *sight)
{
    do {
        sight->word = shared_acquire(sight->place.slot);
        if (!sight->word || !arena_holds(arena, slot_location(sight->word), 8))
            return false;
        sight->stamp = shared_acquire(segment_stamp(arena, sight_segment(arena, sight)));
    } while (caa_unlikely(!slot_same(shared_acquire(sight->place.slot), sight->word)));
    return true;
}

/*
 * Is everything read from the record so far true?
 *
 * Order: the fence keeps those reads before this one. Pairs with the claim in log_open().
 */
static ALWAYS_INLINE bool sight_intact(const struct arena *arena, const struct sight *sight)
{
    shared_read_fence();
    return shared_acquire(segment_stamp(arena, sight_segment(arena, sight))) == sight->stamp;
}

static inline bool sight_cleared(const struct arena *arena, const struct sight *sight)
{
    return (uint32_t)sight->stamp != arena_epoch(arena);
}

/* Has the slot pointed to this record all along? */
static inline bool sight_unchanged(const struct arena *arena, const struct sight *sight)
{
    shared_read_fence();
    return slot_same(shared_acquire(sight->place.slot), sight->word) && sight_intact(arena, sight);
}

/* Sees whatever is in sight->place.slot. The record's lengths and fields are then true. */
bool sight_take(struct arena *arena, struct sight *sight);

/* As sight_take(), if the slot has this key, or the piece of this name. It may be tentative. */
static ALWAYS_INLINE bool sight_match(struct arena *arena, struct sight *sight,
                                      const struct key *key, bool piece)
{
    const struct record *record = &sight->record;

    while (sight_load(arena, sight)) {
        bool match = record_decode(arena, slot_location(sight->word), &sight->record) &&
                     record->key_len == key->length && record_is_piece(record) == piece &&
                     shared_equal(record->key, key->bytes, key->length);

        if (sight_intact(arena, sight))
            return match;
    }
    return false;
}

/* Field by field: one wide load would wait for the narrow stores that have just filled them. */
static ALWAYS_INLINE void sight_aim(struct sight *sight, const struct probe *probe)
{
    sight->place.slot = probe->place.slot;
    sight->place.table = probe->place.table;
    sight->place.step = probe->place.step;
}

/* Finds the committed slot of a key or a piece, whatever its standing. */
bool sight_find(struct arena *arena, const struct key *key, bool piece, struct sight *sight);

/* Finds the slot that points to a record, whose segment the caller owns or has pinned. */
static ALWAYS_INLINE bool sight_locate(struct arena *arena, uint64_t hash, uint64_t location,
                                       struct sight *sight)
{
    struct probe probe;

    for (probe_start(&probe, arena, hash); probe_next(&probe, arena);) {
        sight->word = shared_acquire(probe.place.slot);
        if (slot_location(sight->word) == location) {
            sight_aim(sight, &probe);
            return true;
        }
    }
    return false;
}

/* Expired is true of the key only if the slot has not changed since: a touch may have come. */
static inline enum standing sight_standing(const struct arena *arena, const struct sight *sight)
{
    uint64_t deadline = sight->record.field[FIELD_DEADLINE], gate = arena_gate(arena);

    if (caa_unlikely(gate & GATE_FOLLOWED))
        gate = link_gate(arena);
    if ((uint32_t)gate != (uint32_t)sight->stamp || gate & GATE_LINK_DOWN)
        return STANDING_CLEARED;
    if (record_is_lease(&sight->record))
        return STANDING_LEASED;
    return deadline && clock_passed(deadline) ? STANDING_EXPIRED : STANDING_LIVE;
}

/* Keeps the record whole, and its location from recurring. Returns false if it is too late. */
static inline bool sight_pin(const struct arena *arena, struct lane *lane, enum pin pin,
                             const struct sight *sight)
{
    lane_pin(lane, pin, sight_segment(arena, sight));
    return sight_unchanged(arena, sight);
}

#endif
