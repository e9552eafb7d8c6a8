/* How much of the file is readable keys and values, whatever was stored before. */
#include <inttypes.h>
#include <sys/param.h>

#include "harness/phases.h"
#include "harness/report.h"
#include "sections.h"

void bench_density(void)
{
    struct store *store = store_start(&larder_peer, options.size, NULL);
    struct larder_stats stats;
    uint64_t most_memory = 0;
    for (size_t i = 0; i < PHASES; i++) {
        store->peer = phases[i].ttl ? &larder_ttl_peer : &larder_peer;
        double share = phase_run(store, i);
        struct larder_info info;
        must(larder_info(store->state, &info));
        must(larder_stats(store->state, &stats));
        most_memory = MAX(most_memory, info.file_bytes);
        report(phases[i].name, share, "%", AT_LEAST_IF_ANY(phases[i].target),
               "%" PRIu64 " items; %.1f %% with what is left of earlier sizes", stats.items,
               100.0 * (double)stats.payload_bytes / (double)options.size);
    }
    uint64_t refused = stats.refused_full + stats.refused_busy + stats.refused_too_big;
    report("Refused", (double)refused, "sets", AT_MOST(0), "%" PRIu64 " stored", stats.writes);
    report("Most memory, of the size asked", 100.0 * (double)most_memory / (double)options.size,
           "%", AT_MOST(100), "%" PRIu64 " of %" PRIu64 " bytes", most_memory, options.size);
    store_stop(store);
}
