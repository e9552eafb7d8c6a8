/*
 * Caching a server's strings. Each function is as its public call, but needs its result pointers.
 */
#ifndef NEAR_READ_THROUGH_H
#define NEAR_READ_THROUGH_H

#include "types/string.h"

enum larder_status near_get(struct arena *arena, uint32_t database, const struct key *key,
                            const struct buffer *buffer, struct larder_ticket *ticket);
enum larder_status near_fill(struct arena *arena, const struct key *key, const void *value,
                             size_t length, int64_t pttl, const struct larder_ticket *ticket);

/* Returns true if it found something to remove. */
bool near_invalidate(struct arena *arena, const struct key *key);

#endif
