/* Finding live items. The caller reads the body, and then asks snapshot_intact(). */
#ifndef STORE_READ_H
#define STORE_READ_H

#include "policy/state.h"
#include "store/snapshot.h"

/* Finds a key's live item. Unless only_look is set, an expired item is removed before the miss. */
bool store_read(struct arena *arena, const struct key *key, bool only_look,
                struct snapshot *snapshot);

/*
 * As store_read(), but leaves an expired item in place. It gives that too, or the stale value that
 * a lease carries, with the time when it expired. That time is 0 for a live item. An expired
 * stub is a miss.
 */
bool store_read_stale(struct arena *arena, const struct key *key, struct snapshot *snapshot,
                      uint64_t *expired);

/* Finds a key by its hash, whether it is live or not. `key` needs LARDER_KEY_MAX bytes. */
bool store_key_of(struct arena *arena, uint64_t hash, void *key, size_t *key_len);

/* For a caller with no lane. Does nothing if the slot has changed, or if no guest lane is free. */
void store_set_warmth(struct arena *arena, const struct place *place, uint64_t word,
                      unsigned warmth);

void store_warm_slowly(struct arena *arena, uint64_t *slot, uint64_t word, uint64_t shape,
                       uint32_t page);

/* Tells the policy of a hit. */
static ALWAYS_INLINE void store_warm(struct arena *arena, const struct snapshot *snapshot)
{
    if (!policy_settled(arena, slot_warmth(snapshot->word)))
        store_warm_slowly(arena, snapshot->place.slot, snapshot->word, snapshot->place.shape,
                          snapshot->place.spot.segment);
}

/* Prefetches a key's bucket. Once that has arrived, the next two can prefetch its record. */
static inline void store_prefetch_bucket(const struct arena *arena, uint64_t hash)
{
    __builtin_prefetch(index_home(arena, hash));
}

static inline void store_prefetch_lines(const struct arena *arena, uint64_t hash, unsigned lines)
{
    const struct bucket *bucket = index_home(arena, hash);
    unsigned matches = bucket_match(bucket, hash_tag(hash));

    if (matches) {
        uint64_t location = slot_location(shared_load(&bucket->slot[__builtin_ctz(matches)]));

        for (unsigned line = 0; line < lines; line++)
            __builtin_prefetch(arena_at(arena, location + line * CACHE_LINE));
    }
}

static inline void store_prefetch_record(const struct arena *arena, uint64_t hash)
{
    store_prefetch_lines(arena, hash, 3);
}

#endif
