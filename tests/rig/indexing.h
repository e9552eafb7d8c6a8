/* Steering the index's migrations, which writers otherwise start and carry out as they see fit. */
#ifndef RIG_INDEXING_H
#define RIG_INDEXING_H

#include "rig/operation.h"

/* Finishes any migration, and plans one to this many pages. */
void indexing_plan(struct larder *cache, uint32_t pages);

/* Migrates until a key's home bucket is the next to be drained, or has been. */
void indexing_approach(struct larder *cache, const char *key);

void indexing_finish(struct larder *cache);

/* The pages that readers with no lane hold. If those are dead, the pages are lost for good. */
uint32_t indexing_pages_held(struct larder *cache);

/* Asserts that a cache with no writer has lost no other page, and has no trace of a move. */
void indexing_assert_tidy(struct larder *cache);

#endif
