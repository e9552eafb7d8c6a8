/*
 * The fast paths for a tree's chunks, with the steps of plain.h and plain_write.h. A lookup
 * remembers where the slot was, so that marking the chunk dead needs no second lookup.
 */
#ifndef STORE_PLAIN_CHUNK_H
#define STORE_PLAIN_CHUNK_H

#include "store/chunks.h"
#include "store/plain.h"

/* A snapshot of a chunk, in fewer words. It holds within one public call. */
struct sighting {
    uint64_t *slot; /* NULL if the chunk was not found by the fast path. */
    uint64_t word, shape, version;
    uint32_t page, length;
};

static ALWAYS_INLINE const unsigned char *sighting_body(const struct arena *arena,
                                                        const struct sighting *chunk)
{
    return arena_at(arena, slot_location(chunk->word) + CHUNK_OVERHEAD);
}

/* As snapshot_intact(). */
static ALWAYS_INLINE bool sighting_intact(const struct arena *arena, const struct sighting *chunk)
{
    shared_read_fence();
    return shared_acquire(segment_version(arena, segment_of(arena, slot_location(chunk->word)))) ==
           chunk->version;
}

/*
 * Finds a chunk of the value whose descriptor has the id `owner`. Returns false if the general path
 * is needed. The caller reads the body, and then checks sighting_intact().
 */
static ALWAYS_INLINE bool plain_find_chunk(const struct arena *arena, uint64_t id, uint64_t owner,
                                           struct sighting *chunk)
{
    struct snapshot found;

    if (caa_unlikely(plain_probe(arena, arena_hash(arena, &id, sizeof id), &found.place) !=
                         LARDER_OK ||
                     !plain_load(arena, &found)))
        return false;

    uint64_t location = slot_location(found.word), readable = plain_readable(arena, location);
    const unsigned char *start = arena_at(arena, location);
    for (size_t line = 1; line < 4; line++)
        __builtin_prefetch(start + line * CACHE_LINE);
    if (caa_unlikely(
            !snapshot_load_version(&found, snapshot_version_word(arena, &found), found.word) ||
            index_shape(arena) != found.place.shape || readable < CHUNK_OVERHEAD))
        return false;

    uint64_t header = record_load(start);
    *chunk = (struct sighting){found.place.slot,         found.word,
                               found.place.shape,        found.version,
                               found.place.spot.segment, (uint32_t)LONG_BODY_LEN(header)};
    return IS_PLAIN_CHUNK(header) && record_load(start + 8) == owner &&
           record_load(start + 24) == id && CHUNK_OVERHEAD + chunk->length <= readable;
}

/*
 * Adds a chunk as write_chunk() does, if its segment and its bucket have space. Returns
 * LARDER_MISS, having done nothing, if the general path is needed.
 */
static ALWAYS_INLINE enum larder_status plain_add_chunk(struct write *write, uint64_t owner,
                                                        const void *body, size_t length,
                                                        uint64_t *new_id)
{
    struct arena *arena = write->arena;
    struct lane *lane = write->lane;
    uint64_t id = lane_next_id(arena, lane);
    size_t size = CHUNK_OVERHEAD + record_padded(length);
    struct place place = {.hash = arena_hash(arena, &id, sizeof id), .shape = index_shape(arena)};
    struct tail tail;

    if (caa_unlikely(!write->key.hash || arena_retired(arena) ||
                     shared_load(&log_control(arena)->overdrawn) ||
                     !log_tail(arena, lane, write->queue, write->epoch, size, &tail) ||
                     !(segment_state(arena, tail.segment) & STATE_CHUNKS) ||
                     !plain_home(arena, place.shape, place.hash, &place.spot) ||
                     !spot_vacancy(arena, CROWDED_STEPS, &place)))
        return LARDER_MISS;
    *new_id = lane_mint(arena, lane);
    lane_beat(lane);
    chunks_note_orphan_bytes(write, size);

    uint64_t location = tail_location(arena, &tail), volume = volume_of(size, 0, length);
    unsigned char *start = arena_at(arena, location);
    /* A run of nodes is too quick for the hardware prefetcher, which stops at each page. */
    for (size_t line = 0; line < MIN(size, 1024U); line += 2 * CACHE_LINE)
        tail_prefetch(start + size + line);
    record_store(start, PLAIN_CHUNK_HEADER | length << 16);
    record_store(start + 8, owner);
    record_store(start + 16, write->key.hash);
    record_store(start + 24, id);
    shared_write(record_body, start + CHUNK_OVERHEAD, body, length);
    tail_advance(arena, &tail, volume, 0, false);
    write->last_chunk = location;
    store_charge(lane, size);
    if (caa_likely(store_insert_chunk(write, slot_make(place.hash, location, 0), &place)))
        return LARDER_OK;
    segment_credit(arena, tail.segment, volume);
    return AGAIN;
}

/* As chunk_mark_dead(). */
static inline void chunk_mark_sighted_dead(struct write *write, uint64_t id,
                                           const struct sighting *chunk)
{
    struct arena *arena = write->arena;
    uint32_t segment = segment_of(arena, slot_location(chunk->word));

    if (caa_likely(chunk->slot && !(chunk->word & SLOT_DEAD))) {
        lane_pin(write->lane, PIN_OTHER, segment);
        lane_pin(write->lane, PIN_PAGE, chunk->page);
        /* While the version is the same, the location cannot have recurred. */
        if (caa_likely(
                index_shape(arena) == chunk->shape && sighting_intact(arena, chunk) &&
                shared_cas(index_change, chunk->slot, chunk->word, chunk->word | SLOT_DEAD))) {
            segment_credit(
                arena, segment,
                volume_of(CHUNK_OVERHEAD + record_padded(chunk->length), 0, chunk->length));
            return;
        }
    }
    chunk_mark_dead(write, id);
}

#endif
