/* The panels that come from the survey of keys. */
#include "report/panels.h"

enum { BARS_IN_HALF_MAX = 14 };

static void chart(const struct report *report, enum survey_table which, const char *caption)
{
    const struct table *table = &report->survey->tables[which];

    if (table->rows == 0)
        return;
    html_section_begin(report->out, table->title,
                       table->rows > BARS_IN_HALF_MAX ? HTML_FULL : HTML_HALF);
    html_chart(report->out, table, "items");
    html_paragraph(report->out, caption);
    html_section_end(report->out);
}

void report_table(const struct report *report, enum survey_table which, enum html_width width,
                  const char *bars)
{
    const struct table *table = &report->survey->tables[which];

    if (table->rows == 0)
        return;
    html_section_begin(report->out, table->title, width);
    html_table(report->out, table, bars);
    html_section_end(report->out);
}

void report_histograms(const struct report *report)
{
    chart(
        report, SURVEY_SIZES,
        "A string counts by its length, and a collection by its memory. Each bar is labelled with "
        "the largest size in it.");
    chart(report, SURVEY_TTLS, "Each bar is labelled with the longest time in it.");
}

void report_groups(const struct report *report)
{
    const struct table *tables = report->survey->tables;

    report_table(report, SURVEY_PREFIXES, html_width_for(&tables[SURVEY_PREFIXES]), "memory_bytes");
    if (tables[SURVEY_TYPES].rows > 1)
        report_table(report, SURVEY_TYPES, HTML_HALF, "memory_bytes");
}

void report_keys(const struct report *report)
{
    report_table(report, SURVEY_LARGEST, HTML_FULL, "size_bytes");
    report_table(report, SURVEY_MOST_MEMBERS, HTML_FULL, "members");
    report_table(report, SURVEY_BIG, HTML_FULL, "size_bytes");
}
