/* More work for a storm, on a cache whose disk fails, tears and garbles at random. */
#ifndef TORTURE_SPILLS_H
#define TORTURE_SPILLS_H

#include "support/cache.h"

/* Gives the caches that evict a disk tier each. Call it before the first worker starts. */
void spills_begin(struct larder *const *caches);

/* Writes, deletes or reads a long value that only this worker has. Any but the latest fails. */
void spills_step(struct larder *const *caches, unsigned worker, uint64_t *seed);

/* Asserts that each disk has been used, has failed, and is within its ceiling. */
void spills_report(struct larder *const *caches);

#endif
