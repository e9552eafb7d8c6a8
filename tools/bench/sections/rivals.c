/* The density workload on every cache that evicts, each given the same memory. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "harness/chart.h"
#include "harness/phases.h"
#include "harness/process.h"
#include "harness/report.h"
#include "peers/hosted.h"
#include "sections.h"

enum { RIVALS = 6 };
static const struct peer *const rivals[RIVALS] = {&larder_peer,    &fastmmap_peer, &redis_peer,
                                                  &memcached_peer, &nginx_peer,    &apcu_peer};

struct result {
    double shares[RIVAL_PHASES];
    uint64_t peak_bytes; /* Of a server, whose limit leaves some of its memory out. Else 0. */
};

/* A quarter of the usual size, as the interpreters take ten times as long as larder does. */
static uint64_t size(void)
{
    return MAX(options.size / 4, 8 * MIB);
}

static void measure(void *results, size_t rival)
{
    struct result *result = (struct result *)results + rival;
    struct store *store = store_start(rivals[rival], size(), NULL);
    for (size_t i = 0; i < RIVAL_PHASES; i++)
        result->shares[i] = phase_run(store, i);
    if (store->server && !store->peer->worker_pid) {
        char *path = format("/proc/%d/status", store->server);
        result->peak_bytes = KIB * strtoull(proc_field(path, "VmHWM").text, NULL, 10);
        free(path);
    }
    store_stop(store);
}

static void report_rival(const char *name, const struct result *result)
{
    char line[256], *end = stpcpy(line, name);
    double mean = 0;
    for (size_t i = 0; i < RIVAL_PHASES; i++) {
        end += sprintf(end, "\t%.1f %%", result->shares[i]);
        mean += result->shares[i] / RIVAL_PHASES;
    }
    if (result->peak_bytes)
        report_row("%s\t%" PRIu64 " MiB", line, result->peak_bytes / MIB);
    else
        report_row("%s\tno server", line);
    chart_bar("Keys and values as the size of values changes: mean percent of the limit", name,
              mean);
}

void bench_rivals(void)
{
    struct result *results = allocate_shared(RIVALS, sizeof *results);
    in_parallel(RIVALS, measure, results);

    report_note("Readable keys and values, as a share of a limit of %s, after each size in turn.",
                size_text(size()).text);
    char titles[256], *end = stpcpy(titles, "Cache          ");
    for (size_t i = 0; i < RIVAL_PHASES; i++)
        end += sprintf(end, "\t%-6s", phases[i].name);
    stpcpy(end, "\tServer's peak memory");
    report_columns(titles);
    for (size_t i = 0; i < RIVALS; i++)
        report_rival(rivals[i]->name, &results[i]);
}
