/* A table of the time that an operation takes in each peer. Sections add to it, and main() writes
 * it. */
#ifndef BENCH_TIMES_H
#define BENCH_TIMES_H

#include "race.h"

/* Adds a column, with a row for each job's name. */
void times_add(const char *title, const struct job *jobs, size_t count);

void times_begin(void);

/* In Markdown. */
void times_write(const char *path);

#endif
