/*
 * The fast path of a lookup, as straight-line code. It handles an uncompressed string in one record
 * that is the first match of its tag, and a miss with no match. The steps and their ordering are
 * those of snapshot.h. Anything else, a race included, gives AGAIN, which here means "use the
 * general path".
 */
#ifndef STORE_PLAIN_H
#define STORE_PLAIN_H

#include "store/snapshot.h"

#define BEFORE_NOTE (1U << FIELD_DEADLINE | 1U << FIELD_TOKEN)
#define PLAIN_OPTIONS (BEFORE_NOTE | 1U << FIELD_NOTE | 1U << FIELD_ON_DISK)

_Static_assert(LARDER_STRING == 0, "a string's kind adds nothing to its header");

/* Finds a hash's home bucket, unless its page is draining. */
static ALWAYS_INLINE bool plain_home(const struct arena *arena, uint64_t shape, uint64_t hash,
                                     struct spot *home)
{
    struct route route = route_of(arena, shape, hash);

    return caa_likely(!route.draining && home_mapped(arena, route.first, hash, home));
}

/* Goes from the home bucket to the first slot with the tag. LARDER_MISS holds if the shape does. */
static ALWAYS_INLINE enum larder_status plain_search(const struct arena *arena, struct place *place)
{
    unsigned tag = hash_tag(place->hash);

    for (place->step = 0; caa_likely(place->step < PROBE_MAX); place->step++) {
        struct bucket *bucket = &place->spot.page[place->spot.at];
        unsigned matches = bucket_match(bucket, tag);

        if (caa_likely(matches)) {
            place->slot = &bucket->slot[__builtin_ctz(matches)];
            return LARDER_OK;
        }
        if (caa_likely(!bucket_overflow(bucket, tag_class(tag))))
            return LARDER_MISS;
        spot_step(arena, &place->spot, probe_stride(tag_class(tag)));
    }
    return AGAIN;
}

static ALWAYS_INLINE enum larder_status plain_probe(const struct arena *arena, uint64_t hash,
                                                    struct place *place)
{
    place->hash = hash;
    place->shape = index_shape(arena);
    return plain_home(arena, place->shape, hash, &place->spot) ? plain_search(arena, place) : AGAIN;
}

/* Loads a slot. Returns false unless it is committed, and its record is mapped. */
static ALWAYS_INLINE bool plain_load(const struct arena *arena, struct snapshot *snapshot)
{
    snapshot->word = shared_acquire(snapshot->place.slot);
    return !(snapshot->word & SLOT_TENTATIVE) &&
           slot_location(snapshot->word) - 1 < arena_limit(arena) - RECORD_MIN;
}

/* How many bytes of a location's segment there are from it on. */
static ALWAYS_INLINE uint64_t plain_readable(const struct arena *arena, uint64_t location)
{
    return (~location & (segment_bytes(arena) - 1)) + 1;
}

/*
 * Decodes a plain string that has a key of this length, apart from its pointers, token
 * and size. Returns where its key starts, or 0 for any other record.
 *
 * Branches, rather than arithmetic, let the CPU go on before the header has loaded.
 */
static ALWAYS_INLINE size_t plain_decode(const unsigned char *start, uint64_t readable,
                                         size_t key_len, struct record *record)
{
    if (caa_unlikely(readable < RECORD_MIN))
        return 0;

    uint64_t header = record_load(start);
    *record = (struct record){.flags = SHORT_FLAGS(header), .body_len = SHORT_BODY_LEN(header)};
    if (caa_likely((header & 0x1ff) == (key_len << 2 | FORM_SHORT)))
        return 4;
    if ((header & 0x1ff) == (key_len << 2 | FORM_TIMED)) {
        record->field[FIELD_DEADLINE] = TIMED_DEADLINE(header);
        return 8;
    }

    unsigned options = LONG_OPTIONS(header) & PLAIN_OPTIONS;
    size_t key_offset = long_key_offset(options);
    if ((header & (UINT64_C(0xffff0000ffff) ^ (uint64_t)OPTION_COPY << 40)) !=
            (FORM_LONG | key_len << 2 | (uint64_t)options << 40) ||
        key_offset > readable)
        return 0;
    record->flags = LONG_FLAGS(header);
    record->body_len = LONG_BODY_LEN(header);
    if (options & 1U << FIELD_DEADLINE)
        record->field[FIELD_DEADLINE] = record_load(start + 8);
    if (options & 1U << FIELD_NOTE)
        record->field[FIELD_NOTE] = record_load(start + long_key_offset(options & BEFORE_NOTE));
    return key_offset;
}

/* Copies the value, and fills in what struct larder_item needs. Reads at most `readable` bytes. */
static ALWAYS_INLINE bool plain_copy(const unsigned char *start, uint64_t readable,
                                     const struct key *key, void *buf, size_t buf_size,
                                     struct record *record)
{
    size_t key_offset = plain_decode(start, readable, key->length, record);
    if (caa_unlikely(!key_offset))
        return false;

    size_t size = key_offset + key->length + record->body_len;
    if (caa_unlikely(record->body_len > buf_size || size + MASKED_STEP > readable ||
                     !shared_equal(start + key_offset, key->bytes, key->length)))
        return false;
    shared_read_masked(buf, buf_size, start + key_offset + key->length, record->body_len);
    record->size = MAX(record_padded(size), RECORD_MIN);
    return true;
}

/* Is a record of this version and deadline live? Any flag in the gate fails the first test. */
static ALWAYS_INLINE bool plain_live(const struct arena *arena, uint64_t version, uint64_t deadline)
{
    uint64_t epoch = (uint32_t)version;

    return (caa_likely(arena_gate(arena) == epoch) || gate_fresh(arena, epoch | GATE_TIMED)) &&
           !(deadline && clock_passed(deadline));
}

static ALWAYS_INLINE enum larder_status store_read_plain(struct arena *arena, const struct key *key,
                                                         void *buf, size_t buf_size,
                                                         struct snapshot *snapshot)
{
    enum larder_status status = plain_probe(arena, key->hash, &snapshot->place);

    if (caa_unlikely(status != LARDER_OK))
        return shape_holds(arena, snapshot->place.shape) && !arena_retired(arena) ? status : AGAIN;
    if (caa_unlikely(!plain_load(arena, snapshot)))
        return AGAIN;

    /* The copy may read past the record, but not past the segment: the next may have no memory. */
    uint64_t location = slot_location(snapshot->word);
    const unsigned char *start = arena_at(arena, location);
    const uint64_t *version = segment_version(arena, segment_of(arena, location));
    __builtin_prefetch(start + CACHE_LINE);
    __builtin_prefetch(start + 2 * CACHE_LINE - RECORD_ALIGN);
    if (caa_unlikely(!snapshot_load_version(snapshot, version, snapshot->word) ||
                     index_shape(arena) != snapshot->place.shape ||
                     !plain_copy(start, plain_readable(arena, location), key, buf, buf_size,
                                 &snapshot->record) ||
                     !snapshot_check_version(snapshot, version) ||
                     !plain_live(arena, snapshot->version, snapshot->record.field[FIELD_DEADLINE])))
        return AGAIN;
    return LARDER_OK;
}

#endif
