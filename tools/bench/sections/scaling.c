/* How much more than the baseline larder slows down, when the cache outgrows the CPU's caches. */
#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

enum { LARDER_SMALL, LARDER_LARGE, BASELINE_SMALL, BASELINE_LARGE, STORES };

static void compare(const char *measure, struct job *jobs)
{
    /* The process that filled a store has its pages mapped, as a long-lived worker would. */
    for (size_t i = 0; i < STORES; i++) {
        jobs[i].threads = true;
        jobs[i].workers = 1;
    }
    race(jobs, STORES);

    double ratios[ROUNDS_MAX];
    for (size_t i = 0; i < options.rounds; i++)
        ratios[i] = (jobs[LARDER_SMALL].rate[i] / jobs[LARDER_LARGE].rate[i]) /
                    (jobs[BASELINE_SMALL].rate[i] / jobs[BASELINE_LARGE].rate[i]);
    size_t round = median_round(ratios);
    report(measure, ratios[round], "x", AT_MOST(1.3),
           "larder %.1f to %.1f ns, baseline %.1f to %.1f ns", job_ns(&jobs[LARDER_SMALL], round),
           job_ns(&jobs[LARDER_LARGE], round), job_ns(&jobs[BASELINE_SMALL], round),
           job_ns(&jobs[BASELINE_LARGE], round));
}

void bench_scaling(void)
{
    if (!memory_available(2 * (options.size + options.large))) {
        report_note("Not measured: too little memory. A smaller --large would do.");
        return;
    }
    report_note("One worker, uniform keys, from %s to %s.", size_text(options.size).text,
                size_text(options.large).text);

    struct store *stores[STORES] = {
        [LARDER_SMALL] = store_start(&larder_peer, options.size, NULL),
        [LARDER_LARGE] = store_start(&larder_peer, options.large, NULL),
        [BASELINE_SMALL] = store_start(&baseline_peer, options.size, NULL),
        [BASELINE_LARGE] = store_start(&baseline_peer, options.large, NULL),
    };
    struct job jobs[STORES];
    for (size_t i = 0; i < STORES; i++) {
        uint64_t keys = items_that_fit(stores[i]->size);
        store_load(stores[i], 0, keys);
        jobs[i] = script_job(stores[i], script_draw(keys, 0, 0));
    }
    compare("Slowdown of gets / baseline's", jobs);

    for (size_t i = 0; i < STORES; i++) {
        uint64_t size = stores[i]->size;
        store_load(stores[i], unused_keys(), items_in(size) - items_that_fit(size));
        jobs[i] = new_keys_job(stores[i]);
    }
    compare("Slowdown of evicting sets / baseline's", jobs);
}
