/* Sets that each make the cache evict: their rate, and how long the slowest take. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "harness/chart.h"
#include "harness/keys.h"
#include "harness/process.h"
#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

static struct store *full_store(const struct peer *peer)
{
    struct store *store = store_start(peer, options.size, NULL);
    store_load(store, 0, items_in(options.size));
    return store;
}

/* Fills ns with the time of each set. First it fills the cache once, to map its pages. */
static void time_sets(struct store *store, uint64_t first_key, double *ns, size_t count)
{
    uint64_t turnover = items_in(options.size);
    store_load(store, first_key + count, turnover);
    char *key = keys_allocate(1);
    memset(ns, 0, count * sizeof *ns);
    for (size_t i = 0; i < count; i++) {
        key_encode(key, first_key + i);
        uint64_t began = now_ns();
        enum larder_status status =
            larder_set(store->state, key, options.key_size, request_value, options.value_size, 0);
        ns[i] = (double)(now_ns() - began);
        must(status);
    }
    /* Keep writing, so that slower workers are under the same load until their last set. */
    store_load(store, first_key + count + turnover, turnover / 4);
    free(key);
}

static void report_latency(struct store *store)
{
    size_t each = MIN(2 * items_in(options.size), 1000000), all = each * options.processes;
    double *ns = allocate_shared(all, sizeof *ns);
    pid_t *workers = allocate(options.processes, sizeof *workers);
    uint64_t first_key = unused_keys();
    for (uint64_t i = 0; i < options.processes; i++) {
        workers[i] = child_fork();
        if (workers[i] == 0) {
            time_sets(store, first_key + (i << 32), ns + i * each, each);
            _exit(0);
        }
    }
    for (size_t i = 0; i < options.processes; i++)
        child_wait(workers[i]);
    free(workers);

    report("larder, 99.9th percentile", percentile(ns, all, 0.999) / 1000, "us", AT_MOST(50),
           "median %.0f ns, 99th %.0f ns, 99.99th %.0f ns", percentile(ns, all, 0.5),
           percentile(ns, all, 0.99), percentile(ns, all, 0.9999));
}

void bench_evicting(void)
{
    enum { OF_LARDER, OF_REDIS, OF_MEMCACHED };
    struct store *larder = full_store(&larder_peer);
    struct job jobs[] = {
        [OF_LARDER] = new_keys_job(larder),
        [OF_REDIS] = new_keys_job(full_store(&redis_peer)),
        [OF_MEMCACHED] = new_keys_job(full_store(&memcached_peer)),
    };
    race(jobs, COUNT(jobs));

    report_ratio(&jobs[OF_LARDER], &jobs[OF_REDIS], AT_LEAST(100));
    report_ratio(&jobs[OF_LARDER], &jobs[OF_MEMCACHED], NO_TARGET);
    chart_rates("Sets of new keys into a full cache", jobs, COUNT(jobs));
    report_latency(larder);
}
