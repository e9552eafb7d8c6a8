/*
 * The read protocol. A reader takes no lock or pin, so it can be stopped anywhere. The steps: load
 * the slot, the segment's version and the slot again; read the record; then check the version.
 *
 * The second load shows that the slot pointed to the record while the version had that value. A
 * segment's version changes before its bytes do, so if it is the same afterwards, what was read is
 * that record, untorn. Until that check, the bytes may be anything, and are only bounds-checked.
 * The slot itself is believed only if the index's shape is unchanged after the second load.
 */
#ifndef STORE_SNAPSHOT_H
#define STORE_SNAPSHOT_H

#include "arena/gate.h"
#include "base/clock.h"
#include "index/index.h"
#include "log/segment.h"
#include "log/tier.h"

struct key {
    const void *bytes;
    size_t length;
    uint64_t hash;
    struct overlay *overlay; /* In a transaction: the version to read and write instead. */
};

/* A slot and its record, as they were at one instant. The key and body point into the log. */
struct snapshot {
    struct place place;
    uint64_t word, version;
    struct record record;
};

/* What a record means for its key at this moment. */
enum standing {
    STANDING_LIVE,
    STANDING_EXPIRED, /* Or it is a stub, and its value has left the disk. */
    STANDING_LEASED,  /* Whether or not the lease has run out. */
    STANDING_CLEARED, /* Or the gate has lapsed (arena/gate.h), which ends in a clear. */
};

static ALWAYS_INLINE struct key key_make(const struct arena *arena, const void *bytes,
                                         size_t length)
{
    return (struct key){bytes, length, arena_hash(arena, bytes, length), NULL};
}

static inline uint32_t snapshot_segment(const struct arena *arena, const struct snapshot *snapshot)
{
    return segment_of(arena, slot_location(snapshot->word));
}

/* ---- The ordered steps, which the quick get in plain.h takes too ---- */

/*
 * Loads the version of the record's segment. Returns false if the slot has changed meanwhile from
 * `loaded`.
 *
 * Order: both loads acquire, which keeps them in this order, and before the reads of the record.
 */
static ALWAYS_INLINE bool snapshot_load_version(struct snapshot *snapshot, const uint64_t *version,
                                                uint64_t loaded)
{
    snapshot->version = shared_acquire(version);
    return shared_acquire(snapshot->place.slot) == loaded;
}

/* Order: the fence keeps the record's reads before this load. Pairs with log_open()'s claim. */
static ALWAYS_INLINE bool snapshot_check_version(const struct snapshot *snapshot,
                                                 const uint64_t *version)
{
    shared_read_fence();
    return shared_acquire(version) == snapshot->version;
}

/* ---- The general read ---- */

static ALWAYS_INLINE const uint64_t *snapshot_version_word(const struct arena *arena,
                                                           const struct snapshot *snapshot)
{
    return segment_version(arena, snapshot_segment(arena, snapshot));
}

/*
 * Loads the word and the version. Returns false if the slot is empty or points past the file, or if
 * the shape has changed.
 */
static ALWAYS_INLINE bool snapshot_load(struct arena *arena, struct snapshot *snapshot)
{
    uint64_t loaded;

    do {
        loaded = shared_acquire(snapshot->place.slot);
        snapshot->word = slot_as_read(loaded);
        if (!snapshot->word || !shape_holds(arena, snapshot->place.shape) ||
            !arena_holds(arena, slot_location(snapshot->word), RECORD_MIN))
            return false;
    } while (caa_unlikely(
        !snapshot_load_version(snapshot, snapshot_version_word(arena, snapshot), loaded)));
    return index_shape(arena) == snapshot->place.shape;
}

/* Is everything that was read from the record so far valid? */
static ALWAYS_INLINE bool snapshot_intact(const struct arena *arena,
                                          const struct snapshot *snapshot)
{
    return snapshot_check_version(snapshot, snapshot_version_word(arena, snapshot));
}

static inline bool snapshot_cleared(const struct arena *arena, const struct snapshot *snapshot)
{
    return (uint32_t)snapshot->version != arena_epoch(arena);
}

bool snapshot_relocates(struct arena *arena, const struct snapshot *snapshot);

/* Has the key pointed to this record all along, from this slot or one that it has moved to? */
static inline bool snapshot_unchanged(struct arena *arena, const struct snapshot *snapshot)
{
    shared_read_fence();
    return (caa_likely(slot_same(shared_acquire(snapshot->place.slot), snapshot->word) &&
                       index_shape(arena) == snapshot->place.shape) ||
            snapshot_relocates(arena, snapshot)) &&
           snapshot_intact(arena, snapshot);
}

/*
 * Takes a snapshot of whatever snapshot->place.slot points to, and validates the record's lengths
 * and fields. Returns false if the slot is empty or the record malformed.
 */
bool snapshot_take(struct arena *arena, struct snapshot *snapshot);

/* As snapshot_take(), but true only if the slot, tentative or not, has this key or chunk id. */
static ALWAYS_INLINE bool snapshot_match(struct arena *arena, struct snapshot *snapshot,
                                         const struct key *key, enum space space)
{
    const struct record *record = &snapshot->record;

    while (snapshot_load(arena, snapshot)) {
        bool match = record_decode(arena, slot_location(snapshot->word), &snapshot->record) &&
                     record->key_len == key->length && record_space(record) == space &&
                     shared_equal(record->key, key->bytes, key->length);

        if (snapshot_intact(arena, snapshot))
            return match;
    }
    return false;
}

/* Finds the committed slot of a key or a chunk, whatever its standing. */
bool snapshot_find(struct arena *arena, const struct key *key, enum space space,
                   struct snapshot *snapshot);

/* Finds the slot that points to a record, whose segment the caller owns or has pinned. */
static ALWAYS_INLINE bool snapshot_locate(struct arena *arena, uint64_t hash, uint64_t location,
                                          struct snapshot *snapshot)
{
    snapshot->word = index_locate(arena, hash, location, &snapshot->place);
    return snapshot->word;
}

/* STANDING_EXPIRED holds for the key only if the slot is unchanged: a touch may have come since. */
static inline enum standing snapshot_standing(const struct arena *arena,
                                              const struct snapshot *snapshot)
{
    uint64_t deadline = snapshot->record.field[FIELD_DEADLINE], gate = arena_gate(arena);

    if (caa_unlikely(gate & GATE_TIMED))
        gate = gate_check(arena);
    if ((uint32_t)gate != (uint32_t)snapshot->version || gate & GATE_LAPSED)
        return record_is_locks(&snapshot->record) ? STANDING_LIVE : STANDING_CLEARED;
    if (record_is_lease(&snapshot->record))
        return STANDING_LEASED;
    return (deadline && clock_passed(deadline)) || record_is_lost(arena, &snapshot->record)
               ? STANDING_EXPIRED
               : STANDING_LIVE;
}

/*
 * Pins the record's segment, so that its bytes stay and its location is not reused. Returns false
 * if the slot changed first.
 */
static inline bool snapshot_pin(struct arena *arena, struct lane *lane, enum pin pin,
                                const struct snapshot *snapshot)
{
    lane_pin(lane, pin, snapshot_segment(arena, snapshot));
    return snapshot_unchanged(arena, snapshot);
}

#endif
