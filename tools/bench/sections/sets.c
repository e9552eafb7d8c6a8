/* Skewed sets that each replace a value. */
#include "harness/lineup.h"
#include "harness/traffic.h"
#include "harness/util.h"
#include "sections.h"

void bench_sets(void)
{
    static const struct rival rivals[] = {
        {&baseline_peer, 0}, {&boost_peer, 0},           {&boost_threads_peer, 0},
        {&redis_peer, 0},    {&redis_pipelined_peer, 0}, {&memcached_peer, 0},
    };
    lineup_run(&(struct lineup){"Overwriting sets", rivals, COUNT(rivals), loaded_job,
                                .script = script_draw(options.keys, options.zipf, 1)});
}
