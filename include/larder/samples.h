/* Hot keys, and how large a cache should be. Include <larder.h>, not this file. */
#ifndef LARDER_SAMPLES_H
#define LARDER_SAMPLES_H

/*
 * Workers keep both as they go, from a sample of their accesses that thins as they get busier.
 * A read is whatever counts as a hit or a miss.
 */

struct larder_hot_key {
    double rate;    /**< Reads a second, of which those five seconds older count half. */
    double share;   /**< Of all reads, from 0 to 1. */
    bool truncated; /**< The key is long and not in the cache, so only its start is known. */
    size_t key_len;
    uint64_t reserve[4];
    unsigned char key[LARDER_KEY_MAX];
};

/**
 * Estimates which keys are read most, under any policy, and whether or not they are found.
 * Disturbs nothing. If all reads stop, the list stays as it was while its rates fall.
 *
 * @param keys   Receives up to capacity keys, the hottest first.
 * @param count  Receives how many.
 *
 * @retval LARDER_INVALID    Sampling is off.
 * @retval LARDER_NO_MEMORY  The heap is exhausted.
 */
enum larder_status larder_hot_keys(struct larder *cache, struct larder_hot_key *keys,
                                   size_t capacity, size_t *count);

/** Sizes go from a quarter to eight times the present one, in four steps to each doubling. */
enum { LARDER_ADVICE_POINTS = 21, LARDER_ADVICE_PRESENT = 8 };

struct larder_advice {
    struct larder_advice_point {
        uint64_t size;
        double hit_ratio; /**< From 0 to 1. It never falls as the size rises. */
    } points[LARDER_ADVICE_POINTS];
    uint64_t reads;    /**< How many reads this is about. */
    uint64_t sampling; /**< One key in so many is followed. */
    uint64_t reserve[6];
};

/**
 * Estimates the hit ratio that the same reads would have had at other sizes, under the present
 * policy. At the present size it is the true one. Disturbs nothing.
 *
 * It is about the reads since the cache got its size and policy, of which those an hour older
 * count half. Misses of keys that were never stored, or expired or were deleted, stay misses.
 *
 * @retval LARDER_MISS     There have been no reads yet.
 * @retval LARDER_INVALID  Sampling is off.
 */
enum larder_status larder_advise(struct larder *cache, struct larder_advice *advice);

/**
 * Turns sampling off or on, for every process. A new cache has it on. Turning it on again forgets
 * all samples.
 */
enum larder_status larder_set_sampling(struct larder *cache, bool on);

#endif
