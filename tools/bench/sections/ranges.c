/* Reading a few bytes of a long string, and appending a few. One worker does each. */
#include <stdlib.h>

#include "harness/appends.h"
#include "harness/keys.h"
#include "harness/report.h"
#include "sections.h"

enum { RANGE = 64, CALLS = 32 };

static uint64_t read_ranges(void *cache)
{
    char bytes[RANGE];
    for (size_t i = 0; i < CALLS; i++)
        must(larder_read_range(cache, THE_STRING, lrand48() % (MIB - RANGE), bytes, sizeof bytes,
                               NULL, NULL));
    return CALLS;
}

static uint64_t get_whole(void *cache)
{
    must(larder_get(cache, THE_STRING, request_value, MIB, NULL));
    return 1;
}

void bench_ranges(void)
{
    struct store *store = store_start(&larder_peer, options.size, NULL);
    struct job jobs[] = {
        {.name = "64 bytes", .workers = 1, .arg = store->state, .step = read_ranges},
        {.name = "a whole get", .workers = 1, .arg = store->state, .step = get_whole},
        append_job(store_start(&larder_peer, options.size, NULL)),
        append_job(store_start(&redis_peer, options.size, NULL)),
    };
    jobs[2].name = "Appending 100 bytes";
    long_string_store(store, store->state);
    report_note("Each range starts at a random offset.");
    race(jobs, COUNT(jobs));
    report_ratio(&jobs[0], &jobs[1], AT_LEAST(200));
    report_ratio(&jobs[2], &jobs[3], NO_TARGET);
}
