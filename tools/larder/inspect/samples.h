/* What the workers' samples say, as tables. Each has no rows if there is nothing to go on. */
#ifndef INSPECT_SAMPLES_H
#define INSPECT_SAMPLES_H

#include <larder.h>

#include "output/table.h"

struct table hot_keys_table(struct larder *cache, size_t most);

/* A row for every stride-th point, leaving out sizes that no cache can have. */
struct table advice_table(const struct larder_advice *advice, unsigned stride);

/* The least size, of those that the advice covers, that reaches a hit ratio. 0 if none does. */
uint64_t advice_size_for(const struct larder_advice *advice, double hit_ratio);

#endif
