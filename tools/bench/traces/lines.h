/* Text files as lines. */
#ifndef BENCH_LINES_H
#define BENCH_LINES_H

#include <stddef.h>

/*
 * Reads a whole file, which zstd may have compressed, and gives its lines without their ends.
 * The caller frees the array. The lines last as long as the process.
 */
char **lines_read(const char *path, size_t *count);

#endif
