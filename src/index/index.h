/* Finding, claiming and changing slots. The index knows hashes and locations, never keys. */
#ifndef INDEX_INDEX_H
#define INDEX_INDEX_H

#include "index/tables.h"

/* No key is further than this from its first bucket. Every table has more buckets. */
#define PROBE_MAX 128

/* A slot, with the table and the probe step at which its key finds it. */
struct place {
    uint64_t *slot;
    unsigned table, step;
};

/* Walks the slots that have a hash's tag, by double hashing. */
struct probe {
    struct place place; /* The slot that probe_next() found last. */
    uint64_t hash;
    struct table table;
    uint32_t at;
    unsigned matches;
};

/* Spreads a 32-bit hash over a range. */
static inline uint32_t spread(uint32_t hash, uint32_t range)
{
    return (uint32_t)((uint64_t)hash * range >> 32);
}

static inline struct bucket *index_home(const struct arena *arena, uint64_t hash)
{
    struct table table = table_first(arena);

    return &table.bucket[spread((uint32_t)hash, table.buckets)];
}

static inline uint32_t next_bucket(struct table table, uint64_t hash, uint32_t at)
{
    uint32_t stride = 1 + spread((uint32_t)(hash >> 16), table.buckets - 1);

    return at < table.buckets - stride ? at + stride : at - (table.buckets - stride);
}

static inline struct bucket *index_second(const struct arena *arena, uint64_t hash)
{
    struct table table = table_first(arena);

    return &table.bucket[next_bucket(table, hash, spread((uint32_t)hash, table.buckets))];
}

static ALWAYS_INLINE void probe_start(struct probe *probe, const struct arena *arena, uint64_t hash)
{
    *probe = (struct probe){.hash = hash, .table = table_first(arena)};
    probe->at = spread((uint32_t)hash, probe->table.buckets);
    probe->matches = bucket_match(&probe->table.bucket[probe->at], hash_tag(hash));
}

/* Moves to the next bucket that has a match. */
bool probe_advance(struct probe *probe, struct arena *arena);

static ALWAYS_INLINE bool probe_next(struct probe *probe, struct arena *arena)
{
    struct bucket *bucket = &probe->table.bucket[probe->at];

    if (!probe->matches) {
        if (!shared_load(&bucket->overflow) && !tables_several(arena))
            return false;
        if (!probe_advance(probe, arena))
            return false;
        bucket = &probe->table.bucket[probe->at];
    }
    probe->place.slot = &bucket->slot[__builtin_ctz(probe->matches)];
    probe->matches &= probe->matches - 1;
    return true;
}

/* Finds an empty slot within `steps` probe steps, in any open table. */
bool index_vacancy(struct arena *arena, uint64_t hash, unsigned steps, struct place *place);

/*
 * Stores `word` in the empty slot at *place. If that slot has been taken since, finds another and
 * updates *place. Returns false if there is none.
 *
 * Order: a full barrier. The record's bytes land before the slot does, and the claim before the
 * caller's search for a twin.
 */
bool index_claim(struct arena *arena, uint64_t hash, uint64_t word, struct place *place);

/* Lowers the overflow counts that a claim raised. Once per claim, after its slot is emptied. */
void index_vacated(struct arena *arena, uint64_t hash, const struct place *place);

/*
 * Changes a slot from *seen to `word`. Returns false if anything but its warmth has changed first.
 * If only the warmth has, the newer warmth is kept, and *seen is updated. The caller has pinned or
 * owns the old record's segment, so that location cannot be reused meanwhile.
 *
 * Order: a full barrier. Pairs with the acquiring load of a slot in snapshot_load().
 */
bool index_change(uint64_t *slot, uint64_t *seen, uint64_t word);

/* Sets a slot's warmth, unless the slot has changed since it was `seen`. */
static inline void index_warm(uint64_t *slot, uint64_t seen, unsigned warmth)
{
    (void)shared_cas(index_warm, slot, seen, slot_with_warmth(seen, warmth));
}

/*
 * Walks the occupied slots in order. A position is 0 only at the start of a walk.
 *
 *   42    40 39                 0
 *   | table | 8 * bucket + slot |
 */
#define POSITION_TABLE(table) ((uint64_t)(table) << 40)

/* Returns the first occupied slot at or after *position, or NULL, and moves *position past it. */
uint64_t *index_walk(struct arena *arena, uint64_t *position);

/* A random position in a table that is searched. */
uint64_t index_random_position(struct arena *arena);

#endif
