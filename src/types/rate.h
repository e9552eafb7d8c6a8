/*
 * A rate limit is a log of the requests that it has allowed within the last period, as a string:
 *
 *   | the period: 8 | for each batch, oldest first: | its age: 8 | its count: 8 | |
 *
 * The key's deadline is a period after the newest batch, and ages are counted back from that batch.
 * Both are in microseconds. So the body has no time of this boot, and can be dumped.
 *
 * Requests that are close in time share a batch, which takes the latest one's time. A request may
 * then be counted for a little too long, but never for too short.
 */
#ifndef TYPES_RATE_H
#define TYPES_RATE_H

#include "store/snapshot.h"

struct rate {
    uint64_t limit, period_ms, cost;
};

/* As larder_rate_limit(). */
enum larder_status rate_limit(struct arena *arena, const struct key *key, const struct rate *rate,
                              struct larder_verdict *verdict);

#endif
