/* reference.tsv: the miss ratios of textbook policies, by trace and by the number of items held. */
#ifndef BENCH_REFERENCE_H
#define BENCH_REFERENCE_H

#include <stddef.h>

enum textbook { BY_LRU, BY_CLOCK, BY_S3FIFO, BY_ARC, BY_REDIS_LRU, BY_REDIS_LFU, TEXTBOOKS };

struct reference {
    const char *trace;
    double capacity;
    double miss_ratio[TEXTBOOKS];
};

/* Gives the file's rows, of which there is at least one. Columns are found by their titles. */
struct reference *reference_read(const char *path, size_t *count);

#endif
