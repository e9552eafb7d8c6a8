#include "inspect/statistics.h"

#include <math.h>

#include "cli/clock.h"
#include "cli/open.h"
#include "inspect/link.h"

#define AS_ROW(name, kind, help)                                                                   \
    {#name, STATISTIC_##kind, help, offsetof(struct larder_stats, name)},
const struct statistic statistics[LARDER_STAT_COUNT] = {LARDER_STATS(AS_ROW)};

const struct memory_part memory_parts[MEMORY_PARTS] = {
    {"payload", LARDER_STAT_payload_bytes},
    {"overhead", LARDER_STAT_overhead_bytes},
    {"dead", LARDER_STAT_dead_bytes},
    {"free", LARDER_STAT_free_bytes},
};

uint64_t statistic_value(const struct larder_stats *stats, enum larder_stat which)
{
    return *(const uint64_t *)((const char *)stats + statistics[which].offset);
}

static bool is_size(enum larder_stat which)
{
    return strstr(statistics[which].name, "_bytes");
}

static bool is_of_disk(enum larder_stat which)
{
    return strncmp(statistics[which].name, "disk_", strlen("disk_")) == 0;
}

struct cell statistic_cell(const struct larder_stats *stats, enum larder_stat which)
{
    uint64_t value = statistic_value(stats, which);

    return is_size(which) ? SIZE_CELL(value) : COUNT_CELL(value);
}

struct table statistics_table(const struct larder_stats *stats)
{
    static const struct column columns[] = {
        {"name", "STATISTIC"}, {"value", "VALUE"}, {"meaning", "MEANING"}};
    struct table table = TABLE("statistics", NULL, columns);

    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++)
        if (stats->disk_size_bytes || stats->disk_spills || !is_of_disk(i))
            table_add(&table,
                      (struct cell[]){text_cell(statistics[i].name), statistic_cell(stats, i),
                                      text_cell(statistics[i].help)});
    return table;
}

double hit_ratio(const struct larder_stats *stats)
{
    double lookups = (double)stats->hits + (double)stats->misses;

    return lookups > 0 ? (double)stats->hits / lookups : NAN;
}

void meter_read(struct meter *meter, struct larder *cache)
{
    struct meter before = *meter;

    meter->total = stats_of(cache);
    meter->info = info_of(cache);
    meter->link = link_of(cache);
    meter->disk = disk_of(cache);
    meter->read_ms = clock_ms(CLOCK_MONOTONIC);
    if (before.read_ms && before.info.id == meter->info.id) {
        meter->seconds = fmax((double)(meter->read_ms - before.read_ms), 1) / 1000;
    } else {
        before.total = (struct larder_stats){0};
        meter->seconds = fmax((double)time(NULL) - (double)meter->info.created, 1);
    }

    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++) {
        uint64_t now = statistic_value(&meter->total, i), then = statistic_value(&before.total, i);

        *(uint64_t *)((char *)&meter->change + statistics[i].offset) = now > then ? now - then : 0;
    }
}

double meter_rate(const struct meter *meter, enum larder_stat which)
{
    return (double)statistic_value(&meter->change, which) / meter->seconds;
}

struct cell meter_cell(const struct meter *meter, enum larder_stat which)
{
    if (statistics[which].kind == STATISTIC_GAUGE)
        return statistic_cell(&meter->total, which);

    double rate = meter_rate(meter, which);
    return is_size(which) ? SIZE_CELL((uint64_t)rate) : RATE_CELL(rate);
}
