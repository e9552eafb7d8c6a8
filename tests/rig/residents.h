/*
 * Small bystanders that load the index. Each is stored only once, so one that is there after a scan
 * has been there throughout.
 */
#ifndef RIG_RESIDENTS_H
#define RIG_RESIDENTS_H

#include "rig/operation.h"

#define RESIDENTS_MAX 4000

/* Stores so many. With 0, forgets those of an earlier cache. */
void residents_start(struct larder *cache, unsigned count);

/* Asserts that each is intact or, unless `kept`, absent. */
void residents_verify(struct larder *cache, bool kept);

#endif
