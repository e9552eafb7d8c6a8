/* A batch of values on their way to the disk: copied as a reader would, written, and swapped out.
 */
#ifndef DISK_BATCH_H
#define DISK_BATCH_H

#include "disk/scratch.h"
#include "store/snapshot.h"

struct batch {
    struct arena *arena;
    struct scratch data, notes;
    size_t filled;    /* Bytes of `data`. */
    size_t key_bytes; /* Of the keys in `notes`. */
    unsigned count;
    uint64_t spilled; /* Values, since the start. */
    bool deferred;    /* It has left a value to another spiller. */
};

/* Returns false if there is no memory. Call batch_end() in any case. */
bool batch_start(struct batch *batch, struct arena *arena);
void batch_end(const struct batch *batch);

/*
 * Adds a spillable item, unless it is there already or has changed. It flushes the batch if that is
 * full, and returns false if that fails.
 */
bool batch_add(struct batch *batch, const struct snapshot *item);

/* Writes the values, and gives a stub to each key that has not changed. Empties the batch. */
bool batch_flush(struct batch *batch);

#endif
