/* LARDER_STATS as rows to loop over, and rates between two readings. */
#ifndef INSPECT_STATISTICS_H
#define INSPECT_STATISTICS_H

#include "output/table.h"

struct statistic {
    const char *name;
    enum { STATISTIC_COUNTER, STATISTIC_GAUGE } kind;
    const char *help;
    size_t offset;
};

extern const struct statistic statistics[LARDER_STAT_COUNT];

uint64_t statistic_value(const struct larder_stats *stats, enum larder_stat which);

/* The value as a size or as a count, whichever it is. */
struct cell statistic_cell(const struct larder_stats *stats, enum larder_stat which);

/* Every statistic with its value and meaning. The disk's are left out if there has been none. */
struct table statistics_table(const struct larder_stats *stats);

/* NaN when there were no lookups. */
double hit_ratio(const struct larder_stats *stats);

/* The gauges that sum to the size. */
enum { MEMORY_PARTS = 4 };
extern const struct memory_part {
    const char *name;
    enum larder_stat statistic;
} memory_parts[MEMORY_PARTS];

/* Successive readings of a cache's statistics, for rates. Start it zeroed. */
struct meter {
    struct larder_info info;
    struct larder_link link;
    struct larder_disk disk;
    struct larder_stats total;  /* At the latest reading. */
    struct larder_stats change; /* Each counter's rise since the reading before. */
    double seconds;             /* The time between the two. */
    uint64_t read_ms;
};

/* The first reading of an arena, as vmstat's, covers the time since it was created. */
void meter_read(struct meter *meter, struct larder *cache);

/* A counter's rise per second. */
double meter_rate(const struct meter *meter, enum larder_stat which);

/* A counter's rate, or a gauge's level. */
struct cell meter_cell(const struct meter *meter, enum larder_stat which);

#endif
