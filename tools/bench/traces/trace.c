#include "trace.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "columns.h"
#include "harness/util.h"
#include "lines.h"

enum { REQUESTS_MAX = 1000000000 };

/* Times count from 1, so that 0 can mean never. */
static int by_key_then_time(const void *a, const void *b, void *arg)
{
    char **keys = arg;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    int order = strcmp(keys[x - 1], keys[y - 1]);
    return order ? order : (x > y) - (x < y);
}

/* For each time, when its key was last asked for. Counts the distinct keys too. */
static uint32_t *previous_times(struct trace *trace)
{
    uint32_t *times = allocate(trace->length, sizeof *times);
    for (size_t i = 0; i < trace->length; i++)
        times[i] = i + 1;
    qsort_r(times, trace->length, sizeof *times, by_key_then_time, trace->keys);

    uint32_t *previous = allocate(trace->length + 1, sizeof *previous);
    for (size_t i = 0; i < trace->length; i++) {
        if (i > 0 && strcmp(trace->keys[times[i] - 1], trace->keys[times[i - 1] - 1]) == 0)
            previous[times[i]] = times[i - 1];
        else
            trace->distinct++;
    }
    free(times);
    return previous;
}

/*
 * LRU hits if it can hold the key and all the others that were asked for since. Their number is the
 * requests in between, less those whose key was asked for again, which a Fenwick tree counts. So
 * one pass gives the hits at every capacity.
 */
static void simulate_lru(struct trace *trace)
{
    uint32_t *previous = previous_times(trace);
    uint32_t *superseded = allocate(trace->length + 1, sizeof *superseded);
    trace->lru_hits = allocate(trace->distinct + 1, sizeof *trace->lru_hits);
    for (size_t now = 1; now <= trace->length; now++) {
        if (!previous[now])
            continue;
        size_t needed = now - previous[now];
        for (size_t t = previous[now]; t <= trace->length; t += t & -t)
            needed -= superseded[t];
        for (size_t t = previous[now]; t > 0; t -= t & -t)
            superseded[t]++;
        trace->lru_hits[needed]++;
    }
    for (size_t items = 1; items <= trace->distinct; items++)
        trace->lru_hits[items] += trace->lru_hits[items - 1];
    free(superseded);
    free(previous);
}

struct trace *trace_read(const char *path)
{
    size_t lines;
    struct trace *trace = allocate(1, sizeof *trace);
    trace->keys = lines_read(path, &lines);
    columns_keep_keys(path, trace->keys, lines);
    for (size_t i = 0; i < lines; i++) {
        if (strlen(trace->keys[i]) > LARDER_KEY_MAX)
            errx(FAILED, "%s:%zu: a key has at most %d bytes; put one on each line", path, i + 1,
                 LARDER_KEY_MAX);
        if (trace->keys[i][strspn(trace->keys[i], " \t")])
            trace->keys[trace->length++] = trace->keys[i];
    }
    if (trace->length == 0 || trace->length > REQUESTS_MAX)
        errx(FAILED, "%s must have 1 to %d keys, one a line", path, REQUESTS_MAX);
    simulate_lru(trace);
    return trace;
}

double trace_lru(const struct trace *trace, double items)
{
    size_t capacity = (size_t)fmin(round(items), (double)trace->distinct);
    return 1 - (double)trace->lru_hits[capacity] / (double)trace->length;
}
