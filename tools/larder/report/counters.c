/* The panels that come from the statistics. */
#include <math.h>
#include <stdlib.h>

#include "cli/units.h"
#include "inspect/statistics.h"
#include "report/panels.h"

void report_headline(const struct report *report)
{
    const struct larder_stats *stats = &report->origin->stats;
    const struct html_figure figures[] = {
        {"Hit ratio", SHARE_CELL(hit_ratio(stats))},
        {"Lookups", COUNT_CELL(stats->hits + stats->misses)},
        {"Items", COUNT_CELL(stats->items)},
        {"Payload", SIZE_CELL(stats->payload_bytes)},
        {"Ceiling", SIZE_CELL(stats->size_bytes)},
        {"Evictions", COUNT_CELL(stats->evictions)},
    };

    html_tiles(report->out, figures, COUNT_OF(figures));
}

void report_memory(const struct report *report)
{
    struct html_figure parts[MEMORY_PARTS];

    for (size_t i = 0; i < MEMORY_PARTS; i++)
        parts[i] =
            (struct html_figure){memory_parts[i].name,
                                 statistic_cell(&report->origin->stats, memory_parts[i].statistic)};
    html_section_begin(report->out, "Where the memory is", HTML_HALF);
    html_stack(report->out, parts, MEMORY_PARTS);
    html_section_end(report->out);
}

static void explain_evictions(FILE *out, const struct larder_stats *stats)
{
    /* The two counters are not read at one instant. */
    double unread = fmin(1, (double)stats->evicted_unread / (double)stats->evictions);
    char *text = formatted("Of the evicted items, %s were never read.", percent_label(unread).text);

    html_paragraph(out, text);
    free(text);
}

void report_losses(const struct report *report)
{
    static const struct column columns[] = {{"cause", "CAUSE"}, {"items", "ITEMS"}};
    static const enum larder_stat causes[] = {LARDER_STAT_expirations, LARDER_STAT_evictions,
                                              LARDER_STAT_deletes, LARDER_STAT_cleared};
    struct table table = TABLE("losses", NULL, columns);

    for (size_t i = 0; i < COUNT_OF(causes); i++)
        table_add(&table, (struct cell[]){text_cell(statistics[causes[i]].name),
                                          statistic_cell(&report->origin->stats, causes[i])});
    html_section_begin(report->out, "Why items left", HTML_HALF);
    html_table(report->out, &table, "items");
    if (report->origin->stats.evictions)
        explain_evictions(report->out, &report->origin->stats);
    html_section_end(report->out);
    table_free(&table);
}

void report_statistics(const struct report *report)
{
    struct table table = statistics_table(&report->origin->stats);

    html_section_begin(report->out, "Every statistic", HTML_FULL);
    html_table(report->out, &table, NULL);
    html_section_end(report->out);
    table_free(&table);
}
