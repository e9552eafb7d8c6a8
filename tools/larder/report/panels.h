/* The panels of a report. commands/report.c has their order. */
#ifndef REPORT_PANELS_H
#define REPORT_PANELS_H

#include "report/html.h"
#include "survey/survey.h"

struct report {
    FILE *out;
    struct larder *cache; /* Read-only, or NULL if the report is of a file. */
    const struct dump_origin *origin;
    const struct rdb_contents *snapshot; /* NULL unless it is of one. */
    const struct survey *survey;
};

/* Writes its sections, or nothing if it has nothing to show. */
typedef void report_panel(const struct report *report);

/* A section with one of the survey's tables, unless that is empty. `bars` is html_table()'s. */
void report_table(const struct report *report, enum survey_table which, enum html_width width,
                  const char *bars);

/* From the statistics. */
report_panel report_headline, report_memory, report_losses, report_disk, report_statistics;

/* From the workers' samples. */
report_panel report_advice, report_hot_keys;

/* From the survey of keys. */
report_panel report_histograms, report_groups, report_keys;

/* From what a snapshot has in place of statistics. */
report_panel report_snapshot_headline, report_snapshot_contents;

#endif
