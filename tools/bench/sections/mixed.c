/* Skewed gets and sets, also from many more processes than there are cores. */
#include <inttypes.h>

#include "harness/chart.h"
#include "harness/report.h"
#include "harness/times.h"
#include "harness/traffic.h"
#include "sections.h"

void bench_mixed(void)
{
    enum { LARDER, BASELINE, LFHT, LMDB, REDIS, PIPELINED, MEMCACHED, CROWD, JOBS };
    static const struct peer *const peers[JOBS] = {
        [LARDER] = &larder_peer,
        [BASELINE] = &baseline_peer,
        [LFHT] = &lfht_peer,
        [LMDB] = &lmdb_peer,
        [REDIS] = &redis_peer,
        [MEMCACHED] = &memcached_peer,
        [PIPELINED] = &redis_pipelined_peer,
        [CROWD] = &larder_peer,
    };
    struct script *script = script_draw(options.keys, options.zipf, 0.1);
    struct job jobs[JOBS];
    for (size_t i = 0; i < JOBS; i++)
        jobs[i] = loaded_job(peers[i], script);
    jobs[CROWD].workers = options.crowd;
    race(jobs, COUNT(jobs));

    report_ratio(&jobs[LARDER], &jobs[BASELINE], NO_TARGET);
    report_ratio(&jobs[LARDER], &jobs[LFHT], NO_TARGET);
    report_ratio(&jobs[LARDER], &jobs[LMDB], AT_LEAST(9));
    report_ratio(&jobs[LARDER], &jobs[REDIS], AT_LEAST(200));
    report_ratio(&jobs[LARDER], &jobs[PIPELINED], NO_TARGET);
    report_ratio(&jobs[LARDER], &jobs[MEMCACHED], AT_LEAST(200));
    times_add("90% gets", jobs, CROWD);
    chart_rates("90% gets, 10% sets", jobs, CROWD);

    jobs[CROWD].name = format("%" PRIu64 " processes", options.crowd);
    jobs[LARDER].name = format("%" PRIu64 " processes", options.processes);
    report_ratio(&jobs[CROWD], &jobs[LARDER], AT_LEAST(0.75));
}
