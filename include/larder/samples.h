/* Hot keys, and how large a cache should be. Include <larder.h>, not this file. */
#ifndef LARDER_SAMPLES_H
#define LARDER_SAMPLES_H

/*
 * Both estimates come from a sample of accesses that workers record as they run. The busier they
 * are, the smaller the fraction sampled. A read is any call that counts as a hit or a miss.
 */

/** One result of larder_hot_keys(). */
struct larder_hot_key {
    double rate;    /**< Reads per second: a moving average with a half-life of five seconds. */
    double share;   /**< Of all reads, from 0 to 1. */
    bool truncated; /**< The key is long and not in the cache, so only its start is known. */
    size_t key_len;
    uint64_t reserve[4];
    unsigned char key[LARDER_KEY_MAX];
};

/**
 * Estimates which keys are read most, under any policy, and whether or not they are found. Only
 * inspects. If all reads stop, the list stays as it was while its rates fall.
 *
 * @param keys   Receives up to capacity keys, the hottest first.
 * @param count  Receives how many.
 *
 * @retval LARDER_INVALID    Sampling is off.
 * @retval LARDER_NO_MEMORY  The heap is exhausted.
 */
enum larder_status larder_hot_keys(struct larder *cache, struct larder_hot_key *keys,
                                   size_t capacity, size_t *count);

/**
 * The advice covers sizes from a quarter of the present size to eight times it, in four steps per
 * doubling. points[LARDER_ADVICE_PRESENT] is the present size.
 */
enum { LARDER_ADVICE_POINTS = 21, LARDER_ADVICE_PRESENT = 8 };

/** The result of larder_advise(): a hit ratio curve. */
struct larder_advice {
    struct larder_advice_point {
        uint64_t size;
        double hit_ratio; /**< From 0 to 1. It never falls as the size rises. */
    } points[LARDER_ADVICE_POINTS];
    uint64_t reads;    /**< How many reads the estimate covers. */
    uint64_t sampling; /**< The sample tracks one key in this many. */
    uint64_t reserve[6];
};

/**
 * Estimates the hit ratio that the same reads would have had at other sizes, under the present
 * policy. At the present size it is the measured ratio. Only inspects.
 *
 * It covers the reads since a size or the policy last changed, weighted with a half-life of an
 * hour. Misses of keys that were never stored, or expired or were deleted, are misses at every
 * size. Any disk tier stays as it is.
 *
 * @retval LARDER_MISS     There is no estimate, as there have been no reads yet.
 * @retval LARDER_INVALID  Sampling is off.
 */
enum larder_status larder_advise(struct larder *cache, struct larder_advice *advice);

/** The result of larder_advise_disk(). */
struct larder_disk_advice {
    double hit_ratio; /**< From 0 to 1. */
    uint64_t usable;  /**< How much of the disk is used before its keys take half of the memory. */
    bool at_least;    /**< The disk reaches further than the sample, so it may gain more. */
    uint64_t reserve[5];
};

/**
 * As larder_advise(), for the present memory with a disk tier of this size, or with none if it is
 * 0. The sample reaches to 16 times the memory or, if that is more, 4 times the memory and the
 * present disk.
 */
enum larder_status larder_advise_disk(struct larder *cache, uint64_t disk_size,
                                      struct larder_disk_advice *advice);

/**
 * Turns sampling off or on, for every process. A new cache has it on. Turning it on again forgets
 * all samples.
 */
enum larder_status larder_set_sampling(struct larder *cache, bool on);

#endif
