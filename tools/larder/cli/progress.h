/* A line on standard error that shows how far a long job is, if that is a terminal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdint.h>

/* total is the number of steps expected, or 0 if that is unknown. */
void progress_start(const char *verb, uint64_t total);

/* Counts one item. The clock is checked after a set number of bytes, as large items take longer. */
void progress_step(uint64_t bytes);

/* Erases the line. */
void progress_end(void);

#endif
