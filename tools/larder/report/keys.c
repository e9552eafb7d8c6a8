/* The panels that come from the survey of keys. */
#include "report/panels.h"

static void chart(const struct report *report, enum survey_table which, const char *caption)
{
    const struct table *table = &report->survey->tables[which];

    if (table->rows == 0)
        return;
    html_section_begin(report->out, table->title, HTML_HALF);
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
    chart(report, SURVEY_SIZES, "Each column is labelled with the largest size in it.");
    chart(report, SURVEY_TTLS, "Each column is labelled with the longest time in it.");
}

void report_groups(const struct report *report)
{
    bool mixed = report->survey->tables[SURVEY_TYPES].rows > 1;

    report_table(report, SURVEY_PREFIXES, mixed ? HTML_HALF : HTML_FULL, "memory_bytes");
    if (mixed)
        report_table(report, SURVEY_TYPES, HTML_HALF, "memory_bytes");
}

void report_keys(const struct report *report)
{
    report_table(report, SURVEY_LARGEST, HTML_FULL, "size_bytes");
    report_table(report, SURVEY_MOST_MEMBERS, HTML_FULL, "members");
    report_table(report, SURVEY_BIG, HTML_FULL, "size_bytes");
}
