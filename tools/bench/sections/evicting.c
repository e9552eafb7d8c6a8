/* Sets that each make the cache evict. */
#include "harness/chart.h"
#include "harness/report.h"
#include "harness/times.h"
#include "harness/traffic.h"
#include "sections.h"

static struct store *full_store(const struct peer *peer)
{
    struct store *store = store_start(peer, options.size, NULL);
    store_load(store, 0, items_in(options.size));
    return store;
}

void bench_evicting(void)
{
    enum { OF_LARDER, OF_REDIS, OF_PIPELINED, OF_MEMCACHED };
    struct job jobs[] = {
        [OF_LARDER] = new_keys_job(full_store(&larder_peer)),
        [OF_REDIS] = new_keys_job(full_store(&redis_peer)),
        [OF_PIPELINED] = new_keys_job(full_store(&redis_pipelined_peer)),
        [OF_MEMCACHED] = new_keys_job(full_store(&memcached_peer)),
    };
    race(jobs, COUNT(jobs));

    report_ratio(&jobs[OF_LARDER], &jobs[OF_REDIS], AT_LEAST(100));
    report_ratio(&jobs[OF_LARDER], &jobs[OF_PIPELINED], NO_TARGET);
    report_ratio(&jobs[OF_LARDER], &jobs[OF_MEMCACHED], NO_TARGET);
    times_add("Evicting sets", jobs, COUNT(jobs));
    chart_rates("Sets of new keys into a full cache", jobs, COUNT(jobs));
}
