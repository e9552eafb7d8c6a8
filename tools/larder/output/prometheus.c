#include "output/prometheus.h"

#include <inttypes.h>
#include <string.h>

#include "cli/units.h"
#include "inspect/statistics.h"

static void print_heading(const char *metric, const char *help, const char *type)
{
    printf("# HELP larder_%s %s\n# TYPE larder_%s %s\n", metric, help, metric, type);
}

/* Leaves the braces open. */
static void begin_sample(const char *metric, const struct exposed_cache *cache)
{
    printf("larder_%s{cache=\"", metric);
    for (const char *at = cache->label; *at; at++)
        printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    putchar('"');
}

/* Its value is the number at that offset of each cache. */
static void print_metric(const char *metric, const char *help, const char *type,
                         const struct exposed_cache *caches, size_t count, size_t offset)
{
    print_heading(metric, help, type);
    for (size_t i = 0; i < count; i++) {
        begin_sample(metric, &caches[i]);
        printf("} %" PRIu64 "\n", *(const uint64_t *)((const char *)&caches[i] + offset));
    }
}

/* Prometheus counts time in seconds, so the counter NAME_us becomes NAME_seconds_total. */
static void print_time(enum larder_stat which, const struct exposed_cache *caches, size_t count)
{
    const char *name = statistics[which].name;
    struct label metric = label("%.*s_seconds_total", (int)(strlen(name) - strlen("_us")), name);

    print_heading(metric.text, statistics[which].help, "counter");
    for (size_t i = 0; i < count; i++) {
        begin_sample(metric.text, &caches[i]);
        printf("} %.6f\n", (double)statistic_value(&caches[i].stats, which) / 1e6);
    }
}

void prometheus_print(const struct exposed_cache *caches, size_t count)
{
    print_heading("info", "The eviction policy, as a label.", "gauge");
    for (size_t i = 0; i < count; i++) {
        begin_sample("info", &caches[i]);
        printf(",policy=\"%s\"} 1\n", caches[i].policy);
    }
    print_metric("pending_settings", "Settings that are declared and not yet applied.", "gauge",
                 caches, count, offsetof(struct exposed_cache, pending));
    print_metric("attached_processes", "Processes that have the cache open.", "gauge", caches,
                 count, offsetof(struct exposed_cache, attached));
    print_metric("created_timestamp_seconds", "When the cache was created, since 1970.", "gauge",
                 caches, count, offsetof(struct exposed_cache, created));
    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++) {
        bool counter = statistics[i].kind == STATISTIC_COUNTER;

        if (i == LARDER_STAT_disk_read_us)
            print_time(i, caches, count);
        else
            print_metric(label("%s%s", statistics[i].name, counter ? "_total" : "").text,
                         statistics[i].help, counter ? "counter" : "gauge", caches, count,
                         offsetof(struct exposed_cache, stats) + i * sizeof(uint64_t));
    }
}
