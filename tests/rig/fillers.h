/*
 * Bystanders: items that fill the cache around the keys under test. A filler always has the same
 * value, so rewriting one turns the log over and changes nothing.
 */
#ifndef RIG_FILLERS_H
#define RIG_FILLERS_H

#include "rig/operation.h"

/* Stores `bytes` of fillers, which may evict each other. The calls below use only these. */
void fillers_start(struct larder *cache, uint64_t bytes);

/* Rewrites fillers of so many bytes, at random, and reads others, which it refills. */
void fillers_churn(struct larder *cache, uint64_t bytes);

/* Asserts that each is intact or absent. With `kept`, only those that have a TTL may be absent. */
void fillers_verify(struct larder *cache, bool kept);

#endif
