/* The panels that come from the workers' samples. A dump has none. */
#include "inspect/samples.h"

#include "cli/units.h"
#include "report/panels.h"

enum { POINTS_PER_COLUMN = 2, HOT_KEYS_LISTED = 8 };

void report_advice(const struct report *report)
{
    struct larder_advice advice;

    if (!report->cache || larder_advise(report->cache, &advice) != LARDER_OK)
        return;

    struct table table = advice_table(&advice, POINTS_PER_COLUMN);
    html_section_begin(report->out, "Hit ratio by size", HTML_HALF);
    html_chart(report->out, &table, "hit_ratio");
    html_paragraph(report->out, label("Exact at %s, and estimated at the others.",
                                      size_label(advice.points[LARDER_ADVICE_PRESENT].size).text)
                                    .text);
    html_section_end(report->out);
    table_free(&table);
}

void report_hot_keys(const struct report *report)
{
    if (!report->cache)
        return;

    struct table table = hot_keys_table(report->cache, HOT_KEYS_LISTED);
    if (table.rows > 0) {
        html_section_begin(report->out, "Hot keys", html_width_for(&table));
        html_table(report->out, &table, "share");
        html_section_end(report->out);
    }
    table_free(&table);
}
