/* Whether readers of one key slow each other down, as they would if a get wrote shared memory. */
#include <inttypes.h>

#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

void bench_hot(void)
{
    struct store *store = store_start(&larder_peer, options.size, NULL);
    store_load(store, 0, 1);
    struct script *script = script_draw(1, 0, 0);
    struct job jobs[] = {script_job(store, script), script_job(store, script)};
    jobs[0].name = format("%" PRIu64 " processes", options.processes);
    jobs[1].name = "1 process";
    jobs[1].workers = 1;
    race(jobs, COUNT(jobs));
    report_ratio(&jobs[0], &jobs[1], AT_LEAST(0.9 * (double)options.processes));
}
