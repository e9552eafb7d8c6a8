/* Finding the items that own random bytes of the log. A race at worst makes one sample wrong. */
#ifndef RECLAIM_SAMPLE_H
#define RECLAIM_SAMPLE_H

#include "store/snapshot.h"

#define SAMPLES_TOGETHER 16 /* Their cache misses overlap. */

struct sample {
    uint32_t segment;
    uint64_t state;
    uint64_t location, hash; /* The record's, or 0 if the byte is in no sealed record. */
};

/*
 * Divides the log into `stretches`, and takes a sample in each of `count`, from `first` on. A
 * segment gives the same sample every time, unless they `roam`, which takes longer.
 */
void samples_take(struct arena *arena, struct sample *samples, unsigned count, unsigned first,
                  unsigned stretches, bool roam);

/* Finds a sample's item, which for a chunk is its head. False if it is dead, a lease or a stub. */
bool sample_item(struct arena *arena, const struct sample *sample, struct snapshot *item);

#endif
