/* A bar chart in SVG. Sections add bars, and main() writes the file. */
#ifndef BENCH_CHART_H
#define BENCH_CHART_H

#include "race.h"

/*
 * Consecutive bars with the same title make a panel, which has its own linear scale. The title and
 * the label are not escaped.
 */
void chart_bar(const char *title, const char *label, double value);

/* A panel of the jobs' rates. */
void chart_rates(const char *what, const struct job *jobs, size_t count);

void chart_begin(void);
void chart_write(const char *path);

#endif
