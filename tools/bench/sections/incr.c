/* Increments of one counter, by one worker and by several at once. */
#include <inttypes.h>

#include "harness/counter.h"
#include "harness/lineup.h"
#include "harness/report.h"
#include "sections.h"

static struct job together(const struct peer *peer, const struct script *script)
{
    (void)script;
    return counter_job(store_start(peer, options.size, NULL));
}

static struct job alone(const struct peer *peer, const struct script *script)
{
    struct job job = together(peer, script);
    job.workers = 1;
    return job;
}

void bench_incr(void)
{
    static const struct rival rivals[] = {
        {&baseline_peer, 0},        {&boost_peer, 0},     {&redis_peer, 0},
        {&redis_pipelined_peer, 0}, {&memcached_peer, 0},
    };
    options.seconds /= 2;
    report_note("One process, in rounds of %g s.", options.seconds);
    lineup_run(&(struct lineup){"incr, alone", rivals, COUNT(rivals), .prepare = alone});

    report_note("%" PRIu64 " processes. The baseline is private, so they cannot share its counter.",
                options.processes);
    lineup_run(
        &(struct lineup){"incr, together", rivals + 1, COUNT(rivals) - 1, .prepare = together});
}
