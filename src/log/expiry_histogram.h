/* How much of a segment will have expired by when, so that nobody has to look in order to know. */
#ifndef LOG_EXPIRY_HISTOGRAM_H
#define LOG_EXPIRY_HISTOGRAM_H

#include "log/segment.h"

/*
 * Fills in the times of an open segment that is about to be sealed. Tells whether any value in it
 * has a deadline. A lease has one too, but there is nothing to evict unless it carries a value.
 */
bool expiry_histogram_fill(struct arena *arena, uint32_t segment);

/* The expired bytes of a sealed segment, at most a sixteenth short until a quarter have. */
uint64_t expiry_histogram_bytes(const struct segment *entry, uint64_t written, uint64_t now);

#endif
