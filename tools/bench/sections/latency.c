/* The tail of the time that one evicting set takes, with several workers setting at once. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "harness/keys.h"
#include "harness/process.h"
#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

enum { SETS_MAX = 1000000 };

struct trial {
    struct store *store;
    uint64_t warm_keys; /* Numbered from 0. One is read, untimed, before each set. */
    size_t sets;        /* Timed, for each worker. */
    double *set_ns, *control_ns;
};

static void work(const struct trial *trial, uint64_t first_key, size_t worker)
{
    const struct peer *peer = trial->store->peer;
    void *cache = trial->store->state;
    char *key = keys_allocate(1), *value = allocate(1, options.value_size);
    double *set_ns = trial->set_ns + worker * trial->sets;
    double *control_ns = trial->control_ns + worker * trial->sets;
    memset(set_ns, 0, trial->sets * sizeof *set_ns);
    memset(control_ns, 0, trial->sets * sizeof *control_ns);

    /*
     * The sets before the timed ones map the cache's pages. Those after them keep slower workers
     * under the same load until their last set.
     */
    uint64_t before = items_in(options.size), after = before / 4;
    for (uint64_t i = 0; i < before + trial->sets + after; i++) {
        if (trial->warm_keys) {
            key_encode(key, i % trial->warm_keys);
            if (!peer->get(cache, key, options.key_size, value, options.value_size))
                peer->set(cache, key, options.key_size, value, options.value_size);
        }
        key_encode(key, first_key + i);
        uint64_t control = now_ns(), began = now_ns();
        bool stored = peer->set(cache, key, options.key_size, value, options.value_size);
        uint64_t ended = now_ns();
        if (!stored)
            must(LARDER_FULL);
        if (i >= before && i - before < trial->sets) {
            set_ns[i - before] = (double)(ended - began);
            control_ns[i - before] = (double)(began - control);
        }
    }
    free(key);
    free(value);
}

static void measure(const char *name, struct trial trial, const struct peer *peer)
{
    trial.store = store_start(peer, options.size, NULL);
    store_load(trial.store, 0, trial.warm_keys);
    pid_t *workers = allocate(options.processes, sizeof *workers);
    uint64_t first_key = unused_keys();
    for (uint64_t i = 0; i < options.processes; i++) {
        workers[i] = child_fork();
        if (workers[i] == 0) {
            work(&trial, first_key + (i << 32), i);
            _exit(0);
        }
    }
    for (size_t i = 0; i < options.processes; i++)
        child_wait(workers[i]);
    free(workers);
    store_stop(trial.store);

    size_t all = trial.sets * options.processes;
    double tail = percentile(trial.set_ns, all, 0.999);
    report(name, tail / 1000, "us", AT_MOST(5),
           "median %.0f ns, 99th %.0f ns, 99.99th %.0f ns; control %.0f ns",
           sorted_percentile(trial.set_ns, all, 0.5), sorted_percentile(trial.set_ns, all, 0.99),
           sorted_percentile(trial.set_ns, all, 0.9999), percentile(trial.control_ns, all, 0.999));
}

void bench_latency(void)
{
    struct trial trial = {.sets = MIN(2 * items_in(options.size), SETS_MAX)};
    trial.set_ns = allocate_shared(trial.sets * options.processes, sizeof(double));
    trial.control_ns = allocate_shared(trial.sets * options.processes, sizeof(double));

    report_note("The control is the same percentile of two readings of the clock around no call.");
    measure("99.9th percentile", trial, &larder_peer);
    measure("99.9th percentile, with TTLs", trial, &larder_ttl_peer);
    trial.warm_keys = items_in(options.size) / 4;
    measure("99.9th percentile, with warm items", trial, &larder_peer);
}
