/*
 * A value too large for one record is kept in chunks, which one head record publishes. Chunks are
 * indexed by name, so the cleaner moves them like any record.
 *
 * A chunk lives while its writer is still building, while its head reaches it, or while a reader
 * holds it. That can be asked of any chunk at any time, so no crash leaks one. Burying a chunk only
 * saves the asking: it marks the slot and counts the bytes as dead. The chunk can still be read
 * until its segment is cleaned, so readers of the old value usually finish.
 */
#ifndef STORE_CHUNKS_H
#define STORE_CHUNKS_H

#include "store/write.h"

#define CHUNK_OVERHEAD 32 /* Its header, two fields and its name. */

/* How one kind of value is laid out in chunks. arena->shapes has one per kind. */
struct shape {
    /* Is a chunk with this whole's id a part of it? True when in doubt. The whole may be stale. */
    bool (*reaches)(struct arena *arena, const struct descriptor *descriptor,
                    const struct record *chunk);

    /* Buries every chunk. Returns false, having done nothing, if that would take too long. */
    bool (*mark_dead)(struct write *write, const struct descriptor *descriptor);

    /* Says what is wrong with a record of this kind and its chunks, or gives NULL. */
    const char *(*verify)(struct arena *arena, const struct snapshot *snapshot);
};

/* The longest body of a chunk. Eight fill a segment, unless that makes them very small or big. */
static inline size_t chunk_max(const struct arena *arena)
{
    size_t eighth = segment_bytes(arena) / 8;

    return (eighth < 2048 ? 2048 : eighth < 32768 ? eighth : 32768) - CHUNK_OVERHEAD;
}

/* The longest body of any other record. A bigger one wastes more of each segment's end. */
static inline size_t body_max(const struct arena *arena)
{
    size_t sixteenth = segment_bytes(arena) / 16;

    return sixteenth < 1280 ? 1280 : sixteenth < 16384 ? sixteenth : 16384;
}

static inline uint64_t chunk_id(const struct record *chunk)
{
    return shared_load((const uint64_t *)chunk->key);
}

/*
 * Prepares to add chunks for a value of about so many bytes, in place of any added before. Gives
 * an id for a new whole. The chunks' names follow it at intervals of ID_STEP.
 */
uint64_t chunks_begin(struct write *write, bool timed, uint64_t bytes);

/* Are the chunks added since chunks_begin() still there? store_look() buries them after a clear. */
static inline bool chunks_pending(const struct write *write)
{
    return write->lane->building;
}

/* The longest body that would fit without opening a segment. */
size_t chunk_capacity(struct write *write);

/* Read the body, and then ask snapshot_intact(). */
static inline bool chunk_find(struct arena *arena, uint64_t name, struct snapshot *snapshot)
{
    struct key key = key_make(arena, &name, sizeof name);

    return snapshot_find(arena, &key, true, snapshot);
}

/* For a chunk that no published head can reach. Burying twice does no harm. */
void chunk_mark_dead(struct write *write, uint64_t name);

/* Buries the chunks added since chunks_begin(), unless a head has published them. */
void chunks_abandon(struct write *write);

/* ---- For the rest of the store ---- */

/* Appends a measured chunk at a tail and indexes it. Returns false if the index had no slot. */
bool chunk_publish(struct write *write, const struct record *draft, uint64_t hash,
                   const struct tail *tail, struct place *vacancy);

void chunks_published(struct write *write);
void chunks_note_orphan_bytes(struct write *write, uint64_t bytes);
void chunks_mark_value_dead(struct write *write, unsigned kind,
                            const struct descriptor *descriptor);

/* Marks a chunk whose segment is pinned. Returns false if its slot changed first. */
bool chunk_mark_pinned_dead(struct write *write, struct snapshot *chunk);

/* Takes such a chunk out of the index, on the same terms. */
bool chunk_drop(struct write *write, struct snapshot *chunk, uint64_t hash);

/* Finds the head that has a chunk's id, whether or not it still reaches the chunk. */
bool chunk_head(struct arena *arena, const struct record *chunk, struct snapshot *head,
                struct descriptor *descriptor);

enum need { NEED_NONE, NEED_BUILDER, NEED_HEAD };

/* Who but readers needs a chunk whose segment is owned or pinned? With NEED_HEAD, gives that. */
enum need chunk_need(struct arena *arena, const struct record *chunk, struct snapshot *head,
                     struct descriptor *descriptor);

#endif
