#include "output/prometheus.h"

#include <inttypes.h>

#include "inspect/statistics.h"

/* Names of caches and policies hold no character that a label would have to escape: the library
 * opens no other name, and a path is never a label. */

static void print_sample(const char *metric, const struct exposed_cache *cache, uint64_t value)
{
    fputs(metric, stdout);
    if (cache->name)
        printf("{cache=\"%s\"}", cache->name);
    printf(" %" PRIu64 "\n", value);
}

void prometheus_print(const struct exposed_cache *caches, size_t count)
{
    const struct exposed_cache *cache, *end = caches + count;

    puts("# HELP larder_info The eviction policy, as a label.\n# TYPE larder_info gauge");
    for (cache = caches; cache < end; cache++) {
        fputs("larder_info{", stdout);
        if (cache->name)
            printf("cache=\"%s\",", cache->name);
        printf("policy=\"%s\"} 1\n", cache->policy);
    }

    puts("# HELP larder_pending_settings Settings that are declared and not yet applied.\n"
         "# TYPE larder_pending_settings gauge");
    for (cache = caches; cache < end; cache++)
        print_sample("larder_pending_settings", cache, cache->pending);

    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++) {
        bool counter = statistics[i].kind == STATISTIC_COUNTER;
        char metric[80];

        snprintf(metric, sizeof metric, "larder_%s%s", statistics[i].name, counter ? "_total" : "");
        printf("# HELP %s %s\n# TYPE %s %s\n", metric, statistics[i].help, metric,
               counter ? "counter" : "gauge");
        for (cache = caches; cache < end; cache++)
            print_sample(metric, cache, statistic_value(&cache->stats, i));
    }
}
