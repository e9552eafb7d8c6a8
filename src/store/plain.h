/*
 * The fast path of a get, as straight-line code. It handles an uncompressed string in one record
 * that is the first match in its home bucket, and a miss that this bucket alone proves. The steps
 * and their ordering are those of snapshot.h. Anything else, a race included, gives AGAIN, which
 * here means "use the general path".
 */
#ifndef STORE_PLAIN_H
#define STORE_PLAIN_H

#include "store/snapshot.h"

#define PLAIN_OPTIONS (1U << FIELD_DEADLINE | 1U << FIELD_TOKEN | 1U << FIELD_NOTE)

/*
 * Clears a header's flags, OPTION_COPY and body length. For a string with no other options, only
 * the key's length remains.
 */
#define HEADER_FORM(header) ((header) & (UINT64_C(0xffff0000ffff) ^ (uint64_t)OPTION_COPY << 40))

_Static_assert(LARDER_STRING == 0, "a string's kind adds nothing to its header");

/* Copies the value, and fills in what struct larder_item needs. Reads at most `readable` bytes. */
static ALWAYS_INLINE bool plain_copy(const uint64_t *start, uint64_t readable,
                                     const struct key *key, void *buf, size_t buf_size,
                                     struct record *record)
{
    uint64_t header = shared_load(start);
    size_t key_offset = sizeof header;

    *record = (struct record){.flags = HEADER_FLAGS(header), .body_len = HEADER_BODY_LEN(header)};
    /*
     * A branch, rather than arithmetic, lets the CPU start the copy before the header has loaded.
     */
    if (HEADER_FORM(header) != key->length) {
        unsigned options = HEADER_OPTIONS(header) & PLAIN_OPTIONS;

        key_offset = record_key_offset(options);
        if (HEADER_FORM(header) != (key->length | (uint64_t)options << 40) || key_offset > readable)
            return false;
        if (options & 1U << FIELD_DEADLINE)
            record->field[FIELD_DEADLINE] = shared_load(start + 1);
        if (options & 1U << FIELD_NOTE)
            record->field[FIELD_NOTE] = shared_load(start + key_offset / 8 - 1);
    }

    const unsigned char *stored_key = (const unsigned char *)start + key_offset;
    size_t size = key_offset + key->length + record->body_len;
    if (caa_unlikely(record->body_len > buf_size || size + MASKED_STEP > readable ||
                     !shared_equal(stored_key, key->bytes, key->length)))
        return false;
    shared_read_masked(buf, buf_size, stored_key + key->length, record->body_len);
    record->size = record_padded(size);
    return true;
}

static ALWAYS_INLINE enum larder_status store_read_plain(struct arena *arena, const struct key *key,
                                                         void *buf, size_t buf_size,
                                                         struct snapshot *snapshot)
{
    struct bucket *bucket = index_home(arena, key->hash);
    unsigned matches = bucket_match(bucket, hash_tag(key->hash));
    struct record *record = &snapshot->record;

    if (caa_unlikely(!matches))
        return shared_load(&bucket->overflow) || tables_several(arena) || arena_retired(arena)
                   ? AGAIN
                   : LARDER_MISS;
    snapshot->place.slot = &bucket->slot[__builtin_ctz(matches)];
    snapshot_load_slot(snapshot);

    uint64_t location = slot_location(snapshot->word);
    if (caa_unlikely(!location || location >= arena_limit(arena) ||
                     snapshot->word & SLOT_TENTATIVE))
        return AGAIN;

    /* The copy may read past the record, but not past the segment: the next may have no memory. */
    uint64_t readable = (~location & (segment_bytes(arena) - 1)) + 1;
    const uint64_t *start = (const uint64_t *)arena_at(arena, location);
    const uint64_t *version = segment_version(arena, segment_of(arena, location));
    __builtin_prefetch((const char *)start + CACHE_LINE);
    if (caa_unlikely(!snapshot_load_version(snapshot, version) ||
                     !plain_copy(start, readable, key, buf, buf_size, record) ||
                     !snapshot_check_version(snapshot, version)))
        return AGAIN;

    /* Any flag in the gate fails the first comparison too. */
    uint64_t epoch = (uint32_t)snapshot->version;
    if (caa_unlikely(arena_gate(arena) != epoch) && !gate_fresh(arena, epoch | GATE_TIMED))
        return AGAIN;
    if (record->field[FIELD_DEADLINE] && clock_passed(record->field[FIELD_DEADLINE]))
        return AGAIN;
    return LARDER_OK;
}

#endif
