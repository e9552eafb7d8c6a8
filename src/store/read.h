/* Finding live items. The caller reads the body, and then asks sight_intact(). */
#ifndef STORE_READ_H
#define STORE_READ_H

#include "policy/steering.h"
#include "store/sight.h"

/* Unless it only looks, it removes an expired item before it reports the miss. */
bool store_read(struct arena *arena, const struct key *key, bool only_look, struct sight *sight);

/* Gives the next live item in slot order, or also lease, with its key copied out. */
bool store_scan(struct arena *arena, uint64_t *position, bool leases, void *key,
                struct sight *sight);

/* Finds the key of a hash, whatever its standing. It needs LARDER_KEY_MAX bytes. */
bool store_key_of(struct arena *arena, uint64_t hash, void *key, size_t *key_len);

void store_warm_slowly(struct arena *arena, uint64_t *slot, uint64_t word);

/* Tells the policy of a hit. */
static ALWAYS_INLINE void store_warm(struct arena *arena, const struct sight *sight)
{
    if (!policy_settled(arena, slot_warmth(sight->word)))
        store_warm_slowly(arena, sight->place.slot, sight->word);
}

/* Starts loading a key's bucket, and once that has come, its record. */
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
            __builtin_prefetch(arena->base + location + line * CACHE_LINE);
    }
}

static inline void store_prefetch_record(const struct arena *arena, uint64_t hash)
{
    store_prefetch_lines(arena, hash, 3);
}

/*
 * The common get, in one straight line: a plain string, first in its first bucket, or a plain miss.
 * Gives AGAIN for all else. Of the record, it fills in only what struct larder_item needs.
 */
static ALWAYS_INLINE enum larder_status store_read_plain(struct arena *arena, const struct key *key,
                                                         void *buf, size_t buf_size,
                                                         struct sight *sight)
{
    const unsigned plain = 1U << FIELD_DEADLINE | 1U << FIELD_TOKEN | 1U << FIELD_NOTE;
    struct bucket *bucket = index_home(arena, key->hash);
    unsigned matches = bucket_match(bucket, hash_tag(key->hash));
    struct record *record = &sight->record;

    if (!matches)
        return shared_load(&bucket->overflow) || tables_several(arena) || arena_retired(arena)
                   ? AGAIN
                   : LARDER_MISS;
    sight->place.slot = &bucket->slot[__builtin_ctz(matches)];
    if (caa_unlikely(!sight_load(arena, sight) || sight->word & SLOT_TENTATIVE))
        return AGAIN;

    uint64_t location = slot_location(sight->word);
    const uint64_t *word = (const uint64_t *)(arena->base + location);
    uint64_t header = shared_load(word);
    unsigned options = HEADER_OPTIONS(header);
    size_t key_offset = record_key_offset(options & plain), length = HEADER_BODY_LEN(header);
    size_t size = key_offset + key->length + length;
    const unsigned char *stored_key = (const unsigned char *)word + key_offset;

    if (caa_unlikely(HEADER_KEY_LEN(header) != key->length ||
                     HEADER_KIND(header) != LARDER_STRING || options & ~plain ||
                     length > buf_size || !arena_holds(arena, location, size) ||
                     !shared_equal(stored_key, key->bytes, key->length)))
        return AGAIN;
    shared_read(buf, stored_key + key->length, length);
    *record = (struct record){
        .flags = HEADER_FLAGS(header), .body_len = length, .size = record_padded(size)};
    if (options & 1U << FIELD_DEADLINE)
        record->field[FIELD_DEADLINE] = shared_load(word + 1);
    if (options & 1U << FIELD_NOTE)
        record->field[FIELD_NOTE] = shared_load((const uint64_t *)stored_key - 1);

    if (caa_unlikely(!sight_intact(arena, sight)))
        return AGAIN;

    /* Any flag in the gate fails the first comparison too. */
    uint64_t epoch = (uint32_t)sight->stamp;
    if (caa_unlikely(arena_gate(arena) != epoch) && !link_fresh(arena, epoch | GATE_FOLLOWED))
        return AGAIN;
    if (record->field[FIELD_DEADLINE] && clock_passed(record->field[FIELD_DEADLINE]))
        return AGAIN;
    return LARDER_OK;
}

#endif
