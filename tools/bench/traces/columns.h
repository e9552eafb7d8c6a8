/* Finding the keys in a trace whose lines have columns, as --key-column and --separator ask. */
#ifndef BENCH_COLUMNS_H
#define BENCH_COLUMNS_H

#include <stddef.h>

/*
 * Replaces each line with its key. A line that has none, such as the titles, becomes empty. Without
 * --key-column the lines are the keys, and it fails if they seem to have columns.
 */
void columns_keep_keys(const char *path, char **lines, size_t count);

#endif
