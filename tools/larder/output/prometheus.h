/* Statistics in Prometheus's text format. */
#ifndef OUTPUT_PROMETHEUS_H
#define OUTPUT_PROMETHEUS_H

#include <larder.h>

struct exposed_cache {
    char *label; /* Printable UTF-8. */
    char policy[32];
    uint64_t pending, attached, created;
    struct larder_stats stats;
};

void prometheus_print(const struct exposed_cache *caches, size_t count);

#endif
