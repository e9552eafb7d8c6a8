/* The command line: the workload that every section starts from, and the form of the output. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { ROUNDS_MAX = 99 };

/* The table in options.c describes each field. */
extern struct options {
    uint64_t size, medium, large, giant, key_size, value_size;
    uint64_t keys, processes, crowd, rounds, trials;
    double zipf, seconds;
    const char *policy, *traces, *key_column, *separator, *times, *chart;
    bool small_pages, markdown, help;
} options;

/* Fills `options`, and gives the index of the first argument that is not an option. */
int options_parse(int argc, char **argv);

void options_print_help(void);

#endif
