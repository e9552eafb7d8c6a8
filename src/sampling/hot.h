/*
 * The most-read keys, counted by hash in buckets of four. A key that has no counter wears down its
 * bucket's least, and takes that over at zero, as in Misra and Gries's summary. So a hot key's
 * count is that of all its samples, and no count is too high.
 *
 * The index can name a hash while the key is stored. For when it is not, a few names are kept here.
 */
#ifndef SAMPLING_HOT_H
#define SAMPLING_HOT_H

#include "arena/arena.h"

struct hot_counter {
    uint64_t hash, reads;
};

void hot_count(struct arena *arena, const void *key, size_t key_len, uint64_t hash, bool hit,
               uint64_t weight);

/* Halves every count for each five seconds that have passed, and tells how often. */
unsigned hot_fade(struct arena *arena, uint64_t now);

/* All reads, and the time that they took, faded like the counters. */
uint64_t hot_reads(const struct arena *arena);
uint64_t hot_time(const struct arena *arena);

/* Copies all counters to the heap, the highest first. Returns NULL if that is exhausted. */
struct hot_counter *hot_ranking(const struct arena *arena, size_t *count);

/* Fills in the key, if its name is kept. */
bool hot_name(const struct arena *arena, uint64_t hash, struct larder_hot_key *key);

#endif
