/* Setting up a cache for a trial, and saying which trial it was when one fails. */
#ifndef RIG_STAGE_H
#define RIG_STAGE_H

#include "rig/operation.h"

#define STAGE_OPTIONS .size = MIB, .compress_above = 5000, .events_size = 16 * KIB

/* Makes the cache "test" anew, in a new world. Close it before the next. */
struct larder *stage_begin(uint64_t seed, const char *policy);

/* The same with no event ring, so that the cleaner evicts small items in batches. */
struct larder *stage_begin_without_events(uint64_t seed, const char *policy);

/* The same with a disk tier, which is as large as the cache. */
struct larder *stage_begin_with_disk(uint64_t seed, const char *policy);

/* Fills the first bucket of the keys under test, so that they overflow it. */
void stage_crowd_bucket(struct larder *cache);

/* Names the trial under way. If the test then fails or crashes, this goes to standard error. */
void stage_announce(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says that every trial has passed. */
void stage_end(void);

/* A number from the environment. */
uint64_t stage_setting(const char *name, uint64_t otherwise);

#endif
