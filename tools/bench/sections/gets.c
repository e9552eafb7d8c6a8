/* Skewed gets that all hit. */
#include "harness/chart.h"
#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

void bench_gets(void)
{
    struct job jobs[CONTENDERS];
    contender_jobs(jobs, script_draw(options.keys, options.zipf, 0));
    race(jobs, COUNT(jobs));

    report_ratio(&jobs[LARDER], &jobs[BASELINE], AT_LEAST(0.6));
    report_ratio(&jobs[LARDER], &jobs[LFHT], NO_TARGET);
    report_ratio(&jobs[LARDER], &jobs[LMDB], AT_LEAST(3));
    report_ratio(&jobs[LARDER], &jobs[REDIS], NO_TARGET);
    report_ratio(&jobs[LARDER], &jobs[MEMCACHED], NO_TARGET);
    chart_rates("Gets", jobs, COUNT(jobs));
}
