/*
 * Miss ratios on recorded traffic. One trace is played at the size asked. A folder's traces are
 * played at each capacity of its reference.tsv, and compared with the textbook policies there.
 */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/process.h"
#include "harness/report.h"
#include "sections.h"
#include "traces/pairing.h"
#include "traces/reference.h"
#include "traces/replay.h"

/* The smallest cache holds under 1,000 such values, and Redis's allocator wastes little on them. */
enum { VALUE_SIZE = 1000 };

enum { ADAPTIVE, CLOCK, LRU, LFU, POLICIES };
static const struct policy {
    const char *name, *model_name;
    enum textbook model;
    double target;
} policies[POLICIES] = {
    [ADAPTIVE] = {"adaptive", "LRU", BY_LRU, 0.945},
    [CLOCK] = {"clock", "CLOCK", BY_CLOCK, 1.05},
    [LRU] = {"allkeys-lru", "Redis's ideal", BY_REDIS_LRU, 1.05},
    [LFU] = {"allkeys-lfu", "Redis's ideal", BY_REDIS_LFU, 1.05},
};

/* One row of reference.tsv. */
struct scenario {
    const struct reference *reference;
    const struct trace *trace;
    double weight; /* In a mean. Each trace counts alike, however many rows it has. */
    uint64_t size;
    struct replay *replays; /* One for each policy. */
};

/*
 * A policy's misses, relative to its model's. The cache does not hold exactly the reference's
 * number of items, so the model's figure is scaled by the change in exact LRU's misses between the
 * two numbers.
 */
static double relative_misses(const struct scenario *scenario, size_t policy)
{
    const struct replay *replay = &scenario->replays[policy];
    const struct reference *reference = scenario->reference;
    double shift = trace_lru(scenario->trace, replay->items) / reference->miss_ratio[BY_LRU];
    return replay->miss_ratio / (reference->miss_ratio[policies[policy].model] * shift);
}

static void report_scenarios(const struct scenario *scenarios, size_t count)
{
    report_note("Misses relative to a model that holds as many items: LRU, CLOCK, and Redis's "
                "policies with an exact clock.");
    report_columns("Trace          \tCapacity\tHeld  \tMiss ratio\tadaptive\tclock\tallkeys-lru\t"
                   "allkeys-lfu");
    for (const struct scenario *s = scenarios; s < scenarios + count; s++)
        report_row("%s\t%.0f\t%.0f\t%.4f\t%.3f\t%.3f\t%.3f\t%.3f", s->reference->trace,
                   s->reference->capacity, s->replays[ADAPTIVE].items,
                   s->replays[ADAPTIVE].miss_ratio, relative_misses(s, ADAPTIVE),
                   relative_misses(s, CLOCK), relative_misses(s, LRU), relative_misses(s, LFU));
}

static void report_policy(const struct scenario *scenarios, size_t count, size_t policy)
{
    const struct scenario *worst = scenarios;
    double sum = 0;
    for (const struct scenario *s = scenarios; s < scenarios + count; s++) {
        sum += s->weight * relative_misses(s, policy);
        if (relative_misses(s, policy) > relative_misses(worst, policy))
            worst = s;
    }
    const struct policy *row = &policies[policy];
    char *mean = format("%s / %s, mean", row->name, row->model_name);
    char *most = format("%s / %s, worst", row->name, row->model_name);
    report(mean, sum, "x", AT_MOST(row->target), "%zu cases; each trace counts alike", count);
    report(most, relative_misses(worst, policy), "x",
           policy == ADAPTIVE ? AT_MOST(1.05) : NO_TARGET, "%s at %.0f items",
           worst->reference->trace, worst->reference->capacity);
    free(mean);
    free(most);
}

static void report_textbook(const char *measure, const struct scenario *scenarios, size_t count,
                            enum textbook policy)
{
    double sum = 0;
    for (const struct scenario *s = scenarios; s < scenarios + count; s++)
        sum += s->weight * s->reference->miss_ratio[policy] / s->reference->miss_ratio[BY_LRU];
    report(measure, sum, "x", NO_TARGET, "from reference.tsv");
}

static void weigh(struct scenario *scenarios, size_t count)
{
    double traces = 0;
    for (struct scenario *s = scenarios; s < scenarios + count; s++) {
        double rows = 0;
        for (size_t i = 0; i < count; i++)
            rows += scenarios[i].trace == s->trace;
        traces += s->weight = 1 / rows;
    }
    for (size_t i = 0; i < count; i++)
        scenarios[i].weight /= traces;
}

static struct scenario *read_scenarios(const char *folder, size_t *count)
{
    char *path = format("%s/reference.tsv", folder);
    const struct reference *rows = reference_read(path, count);
    struct scenario *scenarios = allocate_shared(*count, sizeof *scenarios);
    for (size_t i = 0; i < *count; i++) {
        size_t first = 0;
        while (strcmp(rows[first].trace, rows[i].trace) != 0)
            first++;
        char *file = format("%s/%s.zst", folder, rows[i].trace);
        const struct trace *trace = first < i ? scenarios[first].trace : trace_read(file);
        double lru = trace_lru(trace, rows[i].capacity);
        if (fabs(lru - rows[i].miss_ratio[BY_LRU]) > 0.005)
            errx(FAILED, "%s does not match %s: at %.0f items LRU misses %.5f, not %.5f", path,
                 file, rows[i].capacity, lru, rows[i].miss_ratio[BY_LRU]);
        scenarios[i] = (struct scenario){&rows[i], .trace = trace};
        free(file);
    }
    free(path);
    return scenarios;
}

static void choose_size(void *scenarios, size_t number)
{
    struct scenario *s = (struct scenario *)scenarios + number;
    s->size = size_to_hold(s->trace, s->reference->capacity, VALUE_SIZE);
}

/* Redis is slow to replay, so each trace gets the one capacity nearest a tenth of its keys. */
static void compare_each_trace(const struct scenario *scenarios, size_t count)
{
    struct pairing *pairings = allocate(count, sizeof *pairings);
    double *distances = allocate(count, sizeof *distances);
    size_t traces = 0;
    for (const struct scenario *s = scenarios; s < scenarios + count; s++) {
        double distance = fabs(s->reference->capacity - (double)s->trace->distinct / 10);
        size_t i = 0;
        while (i < traces && pairings[i].trace != s->trace)
            i++;
        if (i == traces || distance < distances[i]) {
            traces += i == traces;
            pairings[i] = (struct pairing){s->reference->trace, s->trace, s->size};
            distances[i] = distance;
        }
    }
    compare_with_redis(pairings, traces, VALUE_SIZE);
    free(distances);
    free(pairings);
}

static void replay_folder(const char *folder)
{
    size_t count;
    struct scenario *scenarios = read_scenarios(folder, &count);
    weigh(scenarios, count);
    in_parallel(count, choose_size, scenarios);

    struct replay *replays = allocate_shared(count * POLICIES, sizeof *replays);
    for (size_t i = 0; i < count; i++) {
        struct scenario *s = &scenarios[i];
        s->replays = replays + i * POLICIES;
        for (size_t p = 0; p < POLICIES; p++)
            s->replays[p] = (struct replay){s->trace, &larder_peer, policies[p].name, s->size,
                                            .value_size = VALUE_SIZE};
    }
    replay_all(replays, count * POLICIES);

    report_scenarios(scenarios, count);
    for (size_t p = 0; p < POLICIES; p++)
        report_policy(scenarios, count, p);
    report_textbook("S3-FIFO / LRU, mean", scenarios, count, BY_S3FIFO);
    report_textbook("ARC / LRU, mean", scenarios, count, BY_ARC);
    compare_each_trace(scenarios, count);
}

void bench_traces(void)
{
    struct stat file;
    if (!options.traces)
        report_note("Not measured: no traces were given. Use --traces, or make bench TRACES=dir.");
    else if (stat(options.traces, &file) != 0)
        err(FAILED, "cannot read %s", options.traces);
    else if (S_ISDIR(file.st_mode))
        replay_folder(options.traces);
    else
        compare_with_redis(
            &(struct pairing){basename(options.traces), trace_read(options.traces), options.size},
            1, options.value_size);
}
