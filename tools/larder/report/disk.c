/* The panel on the disk tier, if there is one. */
#include "inspect/disk.h"

#include "cli/units.h"
#include "report/panels.h"

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

/* The slow reads include failed ones, and the counters are not read at one instant. */
static void show_reads(FILE *out, const struct larder_stats *stats)
{
    static const struct column columns[] = {{"time", "A READ TOOK"}, {"reads", "READS"}};
    const struct {
        const char *time;
        uint64_t reads;
    } rows[] = {
        {"Up to 1 ms", less(stats->disk_hits, stats->disk_over_1ms)},
        {"1 to 10 ms", less(stats->disk_over_1ms, stats->disk_over_10ms)},
        {"Over 10 ms", stats->disk_over_10ms},
    };
    struct table table = TABLE("disk_reads", NULL, columns);

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        table_add(&table, (struct cell[]){text_cell(rows[i].time), COUNT_CELL(rows[i].reads)});
    html_table(out, &table, "reads");
    table_free(&table);
}

void report_disk(const struct report *report)
{
    const struct larder_stats *stats = &report->origin->stats;
    const struct html_figure figures[] = {
        {"Size", SIZE_CELL(stats->disk_size_bytes)},
        {"Items", COUNT_CELL(stats->disk_items)},
        {"Hits", COUNT_CELL(stats->disk_hits)},
        {"Bytes read", SIZE_CELL(stats->disk_read_bytes)},
        {"Bytes written", SIZE_CELL(stats->disk_sent_bytes)},
        {"Errors", COUNT_CELL(stats->disk_errors)},
    };

    if (!stats->disk_size_bytes)
        return;
    html_section_begin(report->out, "The disk tier", HTML_FULL);
    html_tiles(report->out, figures, COUNT_OF(figures));
    if (stats->disk_hits) {
        show_reads(report->out, stats);
        html_paragraph(report->out, label("The mean was %.0f µs.", disk_read_time(stats)).text);
    }
    html_section_end(report->out);
}
