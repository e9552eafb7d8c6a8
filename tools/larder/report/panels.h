/* The panels of a report. commands/report.c has their order. */
#ifndef REPORT_PANELS_H
#define REPORT_PANELS_H

#include "report/html.h"
#include "survey/survey.h"

struct report {
    FILE *out;
    struct larder *cache; /* Read-only, or NULL if the report is of a dump. */
    const struct dump_origin *origin;
    const struct survey *survey;
};

/* Writes its sections, or nothing if it has nothing to show. */
typedef void report_panel(const struct report *report);

/* From the statistics. */
report_panel report_headline, report_memory, report_losses, report_statistics;

/* From the workers' samples. */
report_panel report_advice, report_hot_keys;

/* From the survey of keys. */
report_panel report_histograms, report_groups, report_keys;

#endif
