/* Prints results as they come, as text or as Markdown tables. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "race.h"
#include "util.h"

struct target {
    enum { NONE, LEAST, MOST } bound;
    double value;
};
#define NO_TARGET ((struct target){NONE, 0})
#define AT_LEAST(value) ((struct target){LEAST, value})
#define AT_LEAST_IF_ANY(value) ((value) ? AT_LEAST(value) : NO_TARGET)
#define AT_MOST(value) ((struct target){MOST, value})

/* Prints a measure, its target and whether it was met. `detail` gives the raw figures. */
void report(const char *measure, double value, const char *unit, struct target target,
            const char *detail, ...) PRINTF(5);

/* Prints a measure that this machine or this build cannot take. It is neither met nor missed. */
void report_skipped(const char *measure, const char *reason);

/* Prints a measure that has a target, and that larder refused to be set up for. It is missed. */
void report_refused(const char *measure, const char *refusal);

/* Reports how many times as fast as theirs our job ran, with the nanoseconds of each. */
void report_ratio(const struct job *ours, const struct job *theirs, struct target target);
void report_ratio_as(const char *measure, const struct job *ours, const struct job *theirs,
                     struct target target);

/* Starts a table with these columns. Tabs separate cells, and a title's padding sets its width. */
void report_columns(const char *titles);
void report_row(const char *cells, ...) PRINTF(1);

/* Prints a paragraph. */
void report_note(const char *pattern, ...) PRINTF(1);

/* For main(): the workload, a section's title, and how many targets were met. */
void report_begin(void);
void report_heading(const char *title);
void report_end(void);

#endif
