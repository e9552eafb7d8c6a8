/* Skewed gets that all hit. */
#include "harness/lineup.h"
#include "harness/traffic.h"
#include "harness/util.h"
#include "sections.h"

void bench_gets(void)
{
    static const struct rival rivals[] = {
        {&baseline_peer, 0.6}, {&boost_peer, 0}, {&boost_threads_peer, 0},   {&lfht_peer, 0},
        {&lmdb_peer, 3},       {&redis_peer, 0}, {&redis_pipelined_peer, 0}, {&memcached_peer, 0},
    };
    lineup_run(&(struct lineup){"Gets", rivals, COUNT(rivals), loaded_job,
                                script_draw(options.keys, options.zipf, 0), true});
}
