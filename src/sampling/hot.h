/*
 * The most-read keys, counted by hash in buckets of four. A key that has no counter decrements its
 * bucket's lowest counter, and takes that over at zero, as in the Misra-Gries summary. So a hot
 * key's count includes all its samples, and no count is too high.
 *
 * While a key is stored, the index finds it from its hash. For keys that are not stored, a few key
 * names are kept here.
 */
#ifndef SAMPLING_HOT_H
#define SAMPLING_HOT_H

#include "arena/arena.h"

struct hot_counter {
    uint64_t hash, reads;
};

void hot_count(struct arena *arena, const void *key, size_t key_len, uint64_t hash, bool hit,
               uint64_t weight);

/* Halves every count for each five seconds that have passed, and returns the number of halvings. */
unsigned hot_fade(struct arena *arena, uint64_t now);

/* The total of reads, and the period that they span. Both decay as the counters do. */
uint64_t hot_reads(const struct arena *arena);
uint64_t hot_time(const struct arena *arena);

/* Copies all counters to the heap, the highest first. Returns NULL if out of memory. */
struct hot_counter *hot_ranking(const struct arena *arena, size_t *count);

/* Fills in the key, if its name is kept. */
bool hot_name(const struct arena *arena, uint64_t hash, struct larder_hot_key *key);

#endif
