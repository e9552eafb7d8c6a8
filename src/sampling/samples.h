/*
 * Two samples of the accesses, which cost one comparison each for an access that is not sampled:
 *
 * - some of all reads, for the hot keys (hot.h);
 * - all accesses to some keys, chosen by hash, for the advice (reuse.h).
 *
 * Each takes one access in 2^n, and gives it a weight of 2^n. That weight follows the traffic, so a
 * busy cache takes no more samples a second than a quiet one.
 *
 * All of this is advisory. A race or a crash may leave a count slightly wrong, and the error decays
 * with the count.
 */
#ifndef SAMPLING_SAMPLES_H
#define SAMPLING_SAMPLES_H

#include "store/snapshot.h"

enum { REGION_SAMPLES = 10 };
extern const struct region_spec samples_region;

/* The start of the region. Every access reads it, so nothing here changes often. */
struct sample_control {
    uint64_t off;
    uint32_t read_odds, key_odds; /* The chance of being sampled, out of 2^32. */
    uint64_t epoch;               /* The cache's epoch when the sampled keys were last reset. */
};

static inline struct sample_control *sample_control(const struct arena *arena)
{
    return arena->region[REGION_SAMPLES];
}

static inline bool sampled_key(const struct arena *arena, uint64_t hash)
{
    return caa_unlikely((uint32_t)hash < shared_load(&sample_control(arena)->key_odds));
}

/*
 * Picks by multiples of the golden ratio. Every 256th read could fall in step with a caller's loop.
 */
static inline bool sampled_read(const struct arena *arena, uint64_t count)
{
    return caa_unlikely((uint32_t)count * 0x9e3779b9U <
                        shared_load(&sample_control(arena)->read_odds));
}

void sample_read_slowly(struct arena *arena, const void *key, size_t key_len, uint64_t hash,
                        bool hit, uint64_t count);
void sample_write_slowly(struct arena *arena, const struct key *key);

/* `count` is any counter that rises by one with each of the caller's reads. */
static ALWAYS_INLINE void sample_read(struct arena *arena, const void *key, size_t key_len,
                                      uint64_t hash, bool hit, uint64_t count)
{
    if (caa_unlikely(sampled_key(arena, hash) || sampled_read(arena, count)))
        sample_read_slowly(arena, key, key_len, hash, hit, count);
}

/* Call it once a key has been written or deleted. It looks the key up to learn which. */
static ALWAYS_INLINE void sample_write(struct arena *arena, const struct key *key)
{
    if (sampled_key(arena, key->hash))
        sample_write_slowly(arena, &(struct key){key->bytes, key->length, key->hash, NULL});
}

/*
 * Call every second. Starts sampling, decays the counts, and notices a clear or a new size or
 * policy.
 */
void samples_tend(struct arena *arena);

/* How many keys a sampled one stands for. */
uint64_t samples_key_weight(const struct arena *arena);

bool samples_on(const struct arena *arena);
void samples_switch(struct arena *arena, bool on);

#endif
