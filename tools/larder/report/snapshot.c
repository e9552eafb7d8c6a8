/* The panels that only a snapshot has. */
#include "report/panels.h"

void report_snapshot_headline(const struct report *report)
{
    enum { ALL, BIG }; /* The summary's rows. */
    const struct table *summary = &report->survey->tables[SURVEY_SUMMARY];
    uint64_t used_bytes = report->snapshot->used_bytes;
    const struct html_figure figures[] = {
        {"Keys", table_cell(summary, ALL, "items")},
        {"Big keys", table_cell(summary, BIG, "items")},
        {"Memory in larder, estimated", table_cell(summary, ALL, "memory_bytes")},
        {"Memory of the whole server", used_bytes ? SIZE_CELL(used_bytes) : NO_CELL},
    };

    html_tiles(report->out, figures, COUNT_OF(figures));
}

void report_snapshot_contents(const struct report *report)
{
    if (report->snapshot->database_count > 1)
        report_table(report, SURVEY_DATABASES, HTML_FULL, "items");
    report_table(report, SURVEY_LEFT_OUT, HTML_FULL, NULL);
}
