#include "lineup.h"

#include <stdlib.h>

#include "chart.h"
#include "report.h"
#include "times.h"

static const char *left_out(const struct peer *peer)
{
    return peer->left_out ? peer->left_out() : NULL;
}

void lineup_run(const struct lineup *lineup)
{
    const struct rival *rivals = lineup->rivals, *end = rivals + lineup->count;
    struct job *jobs = allocate(1 + lineup->count, sizeof *jobs);
    size_t count = 0;
    jobs[count++] = lineup->prepare(&larder_peer, lineup->script);
    for (const struct rival *rival = rivals; rival < end; rival++)
        if (!left_out(rival->peer))
            jobs[count++] = lineup->prepare(rival->peer, lineup->script);
    race(jobs, count);

    const struct job *ours = jobs, *theirs = jobs + 1;
    for (const struct rival *rival = rivals; rival < end; rival++) {
        const char *reason = left_out(rival->peer);
        if (reason) {
            char *measure = format("%s / %s", ours->name, rival->peer->name);
            report_skipped(measure, reason);
            free(measure);
        } else {
            report_ratio(ours, theirs++, AT_LEAST_IF_ANY(rival->target));
        }
    }
    times_add(lineup->title, jobs, count);
    if (lineup->charted)
        chart_rates(lineup->title, jobs, count);
    free(jobs);
}
