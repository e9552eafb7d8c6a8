/*
 * A value too large for one record is kept in chunks, which one head record publishes. Chunks are
 * indexed by chunk id, so the cleaner moves them like any record.
 *
 * A chunk lives while its writer is still building the value, while its head reaches it, or while a
 * reader pin covers it. That can be worked out for any chunk at any time, so no crash leaks one.
 * Marking a chunk dead only saves that work: it flags the slot and counts the bytes as dead. The
 * chunk can still be read until its segment is cleaned, so readers of the old value usually finish.
 */
#ifndef STORE_CHUNKS_H
#define STORE_CHUNKS_H

#include "store/write.h"

/* The cleaner leaves a value of more chunks than this to the sweep. */
#define CLEANER_MARKS_MAX 1024

/* How one kind of value is laid out in chunks. arena->shapes has one per kind. */
struct shape {
    /*
     * Does the value use this chunk, whose owner id is the descriptor's? True when in doubt. The
     * descriptor may be stale.
     */
    bool (*reaches)(struct arena *arena, const struct descriptor *descriptor,
                    const struct record *chunk);

    /* Marks every chunk dead. Returns false if it left any to the sweep, as too many or lost. */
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

/* The longest body of any other record. A longer one would waste more of each segment's end. */
static inline size_t body_max(const struct arena *arena)
{
    size_t sixteenth = segment_bytes(arena) / 16;

    return sixteenth < 1280 ? 1280 : sixteenth < 16384 ? sixteenth : 16384;
}

static inline uint64_t chunk_id(const struct record *chunk)
{
    return record_load(chunk->key);
}

/*
 * Prepares to add chunks for a value of about `bytes` bytes, and abandons any added before. Returns
 * an id for a new descriptor. The chunks' ids follow it at intervals of ID_STEP.
 */
uint64_t chunks_begin(struct write *write, bool timed, uint64_t bytes);

/* Does the write have chunks that await a head? store_look() abandons them after a clear. */
static inline bool chunks_pending(const struct write *write)
{
    return write->lane->building;
}

/* The longest chunk body that would fit without opening a segment. */
size_t chunk_capacity(struct write *write);

/* Finds a chunk by its id. The caller reads the body, and then checks snapshot_intact(). */
static inline bool chunk_find(struct arena *arena, uint64_t id, struct snapshot *snapshot)
{
    struct key key = key_make(arena, &id, sizeof id);

    return snapshot_find(arena, &key, SPACE_CHUNKS, snapshot);
}

/* Marks dead a chunk that no published head can reach. Marking it twice does no harm. */
void chunk_mark_dead(struct write *write, uint64_t id);

/* Marks dead the chunks added since chunks_begin(), unless a head has published them. */
void chunks_abandon(struct write *write);

/* ---- For the rest of the store ---- */

/* Appends a chunk, after record_measure(), and indexes it. Returns false if no slot was free. */
bool chunk_publish(struct write *write, const struct record *draft, const struct tail *tail,
                   struct place *vacancy);

void chunks_published(struct write *write);

static inline void chunks_note_orphan_bytes(struct write *write, uint64_t bytes)
{
    shared_store(lane_note_orphans, &write->lane->orphan_bytes, write->lane->orphan_bytes + bytes);
}

void chunks_mark_value_dead(struct write *write, unsigned kind,
                            const struct descriptor *descriptor);

/* Marks dead a chunk whose segment is pinned. Returns false if its slot changed first. */
bool chunk_mark_pinned_dead(struct write *write, struct snapshot *chunk);

/* Removes a chunk, whose segment is owned or pinned, from the index. Returns false likewise. */
bool chunk_drop(struct write *write, struct snapshot *chunk);

/* Finds the head that has a chunk's owner id, whether or not it still reaches the chunk. */
bool chunk_head(struct arena *arena, const struct record *chunk, struct snapshot *head,
                struct descriptor *descriptor);

enum need { NEED_NONE, NEED_BUILDER, NEED_HEAD };

/*
 * Says who still needs a chunk, leaving reader pins aside. The caller owns or has pinned the
 * chunk's segment. With NEED_HEAD, it also gives the head and its descriptor.
 */
enum need chunk_need(struct arena *arena, const struct record *chunk, struct snapshot *head,
                     struct descriptor *descriptor);

#endif
