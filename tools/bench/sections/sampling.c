/* Whether the reported hot keys are the true ones, and what sampling costs the workers. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/keys.h"
#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

enum { TOP = 10, READS = 1000000 };

/* Chance can reorder the hottest keys of a Zipf draw, so count the reads to get the true top. */
static double top_keys_found(struct zipf *zipf)
{
    struct store *store = store_start(&larder_peer, options.size, NULL);
    struct larder_hot_key *hot = allocate(TOP, sizeof *hot);
    uint32_t *reads = allocate(options.keys, sizeof *reads);
    char *key = keys_allocate(1);
    size_t count, found = 0;

    for (size_t i = 0; i < READS; i++) {
        uint64_t number = zipf_draw(zipf);
        reads[number]++;
        key_encode(key, number);
        store_serve(store, store->state,
                    &(struct request){key, options.key_size, options.value_size}, 1);
    }
    must(larder_hot_keys(store->state, hot, TOP, &count));
    for (size_t rank = 0; rank < TOP; rank++) {
        uint64_t best = 0;
        for (uint64_t number = 0; number < options.keys; number++)
            best = reads[number] > reads[best] ? number : best;
        key_encode(key, best);
        for (size_t i = 0; reads[best] && i < count; i++)
            found += memcmp(hot[i].key, key, hot[i].key_len) == 0;
        reads[best] = 0;
    }
    store_stop(store);
    free(key);
    free(reads);
    free(hot);
    return (double)found;
}

static void report_hot_keys(void)
{
    struct zipf *zipf = zipf_new(options.keys, options.zipf);
    double found[ROUNDS_MAX], sum = 0;
    for (size_t round = 0; round < options.rounds; round++)
        sum += found[round] = top_keys_found(zipf);
    report("Of the top ten, found at worst", percentile(found, options.rounds, 0), "keys",
           AT_LEAST(TOP - 1), "%.1f on average, in %" PRIu64 " runs of %d reads",
           sum / (double)options.rounds, options.rounds, READS);
    zipf_free(zipf);
}

static void report_cost(const char *measure, double share_of_sets)
{
    const struct script *script = script_draw(options.keys, options.zipf, share_of_sets);
    struct store *off = store_start(&larder_peer, options.size, NULL);
    must(larder_set_sampling(off->state, false));
    store_load(off, 0, options.keys);

    struct job jobs[] = {loaded_job(&larder_peer, script), script_job(off, script)};
    race(jobs, COUNT(jobs));

    double ratios[ROUNDS_MAX];
    for (size_t round = 0; round < options.rounds; round++)
        ratios[round] = job_ns(&jobs[0], round) / job_ns(&jobs[1], round);
    size_t round = median_round(ratios);
    report(measure, 100 * (ratios[round] - 1), "%", AT_MOST(3),
           "%.2f ns against %.2f ns with sampling off", job_ns(&jobs[0], round),
           job_ns(&jobs[1], round));
}

void bench_sampling(void)
{
    report_hot_keys();
    report_cost("Cost to gets", 0);
    report_cost("Cost to 90% gets, 10% sets", 0.1);
}
