/*
 * Every write takes effect in one compare-and-swap of its key's slot. A write is coded as an
 * attempt. RUN_WRITE() takes a lane, and repeats the attempt for as long as it gives AGAIN:
 *
 *     bool live = store_look(write);
 *     ... decide from write->found, and add any chunks ...
 *     return write_put(write, &draft);      or store_remove(write)
 *
 * The calls here may first have to recover a lane or clean the log. The store does the rest.
 */
#ifndef RECLAIM_WRITE_H
#define RECLAIM_WRITE_H

#include "reclaim/upkeep.h"
#include "store/chunks.h"

#define RUN_WRITE(write, arena, key, attempt) RUN_BIG_WRITE(write, arena, key, 0, attempt)

/* For an attempt that may add about `bytes` bytes of chunks. */
#define RUN_BIG_WRITE(write, arena, key, bytes, attempt)                                           \
    __extension__({                                                                                \
        enum larder_status outcome = write_begin(write, arena, key);                               \
        if (outcome == LARDER_OK && (bytes) > 0)                                                   \
            outcome = write_declare(write, bytes);                                                 \
        if (outcome == LARDER_OK)                                                                  \
            do                                                                                     \
                outcome = (attempt);                                                               \
            while (outcome == AGAIN);                                                              \
        write_end(write);                                                                          \
        outcome;                                                                                   \
    })

/*
 * Takes a lane, unless the key has an overlay. If none is free, waits for as long as the lanes'
 * holders make progress.
 */
enum larder_status write_begin(struct write *write, struct arena *arena, const struct key *key);

/*
 * Takes a turn of upkeep if one is due, and ends the write. One that has stored nothing, such as a
 * delete, leaves the turn to the next, and so evicts nothing.
 */
static inline void write_end(struct write *write)
{
    if (write->appended && write->lane && upkeep_due(write->lane)) {
        chunks_abandon(write);
        lane_unpin_all(write->lane);
        upkeep_turn(write);
    }
    store_end(write);
}

/*
 * Announces about `bytes` bytes of chunks. Call it before store_look() and before adding any.
 * Unfinished values cannot be evicted, so big writes that would together fill the log wait here.
 */
enum larder_status write_declare(struct write *write, uint64_t bytes);

/* The same, but it returns false rather than wait. */
bool write_try_declare(struct write *write, uint64_t bytes);

/* Gives a draft the write's key, finds space for it, and calls store_publish(). */
enum larder_status write_put(struct write *write, struct record *draft);

/*
 * Adds a chunk to the value whose descriptor has `id`, and gives the chunk's own id. The chunk
 * takes CHUNK_OVERHEAD bytes plus its padded body. An offset other than 0 is kept in its
 * FIELD_NOTE, and takes 8 more.
 */
enum larder_status write_chunk_at(struct write *write, uint64_t id, uint64_t offset,
                                  const void *body, size_t length, unsigned options,
                                  uint64_t *new_id);

static inline enum larder_status write_chunk(struct write *write, uint64_t id, const void *body,
                                             size_t length, unsigned options, uint64_t *new_id)
{
    return write_chunk_at(write, id, 0, body, length, options, new_id);
}

#endif
