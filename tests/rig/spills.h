/* The disk tier under test. */
#ifndef RIG_SPILLS_H
#define RIG_SPILLS_H

#include "rig/operation.h"

/* Asserts that the policy protects no key that is on the disk. No caller may be stopped. */
void spills_verify(struct larder *cache);

/* Where a live key's record is in the log. */
uint64_t spills_locate(struct larder *cache, const char *name);

#endif
