/* A trace: the keys that a real cache was asked for, in order. */
#ifndef BENCH_TRACE_H
#define BENCH_TRACE_H

#include <stddef.h>
#include <stdint.h>

struct trace {
    size_t length, distinct;
    char **keys;        /* Of each request. */
    uint32_t *lru_hits; /* For each capacity from 0 to `distinct` items. */
};

/* Reads one request a line, from plain or compressed text. See columns.h for its key. */
struct trace *trace_read(const char *path);

/* The miss ratio of an exact LRU cache that holds that many items, and starts empty. */
double trace_lru(const struct trace *trace, double items);

#endif
