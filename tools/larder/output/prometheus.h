/* Statistics in Prometheus's text format. */
#ifndef OUTPUT_PROMETHEUS_H
#define OUTPUT_PROMETHEUS_H

#include <larder.h>

struct exposed_cache {
    const char *name; /* For the label "cache", or NULL for no label. */
    char policy[32];
    unsigned pending; /* How many of its settings are pending. */
    struct larder_stats stats;
};

void prometheus_print(const struct exposed_cache *caches, size_t count);

#endif
