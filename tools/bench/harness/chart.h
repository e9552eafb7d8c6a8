/* A bar chart in SVG. Sections add bars, and main() writes the file. */
#ifndef BENCH_CHART_H
#define BENCH_CHART_H

#include "race.h"

/* Bars in a row with one title make a panel, with its own linear scale. Texts are plain words. */
void chart_bar(const char *title, const char *label, double value);

/* A panel of the jobs' rates. */
void chart_rates(const char *what, const struct job *jobs, size_t count);

void chart_begin(void);
void chart_write(const char *path);

#endif
