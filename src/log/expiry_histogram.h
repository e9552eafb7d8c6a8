/*
 * How much of a segment will have expired by when, so that the cleaner need not read its records.
 */
#ifndef LOG_EXPIRY_HISTOGRAM_H
#define LOG_EXPIRY_HISTOGRAM_H

#include "log/segment.h"

/*
 * Fills in `expired_by` for an open segment that is about to be sealed. Returns whether any value
 * in it has a deadline. A lease's deadline counts only if the lease carries a stale value, since
 * otherwise there is nothing to evict.
 */
bool expiry_histogram_fill(struct arena *arena, uint32_t segment);

/*
 * Estimates the expired bytes of a sealed segment. Until a quarter of it has expired, the estimate
 * is low by at most a sixteenth of the segment. Lowers *until to when the estimate next rises.
 */
uint64_t expiry_histogram_bytes(const struct segment *entry, uint64_t written, uint64_t now,
                                uint64_t *until);

#endif
