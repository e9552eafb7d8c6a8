/*
 * Every write takes effect in one compare-and-swap of its key's slot. It is an attempt, which
 * RUN_WRITE() repeats in a lane for as long as it gives AGAIN:
 *
 *     bool live = store_look(write);
 *     ... decide from write->found, and add any chunks ...
 *     return write_put(write, &draft);      or store_remove(write)
 *
 * The calls here may first have to recover a lane or clean the log. The store does the rest.
 */
#ifndef RECLAIM_WRITE_H
#define RECLAIM_WRITE_H

#include "store/chunks.h"

#define RUN_WRITE(write, arena, key, attempt) RUN_BIG_WRITE(write, arena, key, 0, attempt)

/* For an attempt that may add chunks of about so many bytes. */
#define RUN_BIG_WRITE(write, arena, key, bytes, attempt)                                           \
    __extension__({                                                                                \
        enum larder_status outcome = write_begin(write, arena, key);                               \
        if (outcome == LARDER_OK && (bytes) > 0)                                                   \
            outcome = write_declare(write, bytes);                                                 \
        if (outcome == LARDER_OK)                                                                  \
            do                                                                                     \
                outcome = (attempt);                                                               \
            while (outcome == AGAIN);                                                              \
        store_end(write);                                                                          \
        outcome;                                                                                   \
    })

/* Takes a lane, waiting for one as long as their holders make progress. */
enum larder_status write_begin(struct write *write, struct arena *arena, const struct key *key);

/*
 * Announces chunks of about so many bytes, before looking or adding any. Big writes that together
 * filled the log could not evict each other, so they wait their turn here.
 */
enum larder_status write_declare(struct write *write, uint64_t bytes);

/* Finds space for a draft, which needs no key, and then does as store_publish(). */
enum larder_status write_put(struct write *write, struct record *draft);

/* Adds a chunk to a whole, and gives its name. It takes CHUNK_OVERHEAD and its padded body. */
enum larder_status write_chunk(struct write *write, uint64_t id, const void *body, size_t length,
                               unsigned options, uint64_t *name);

#endif
