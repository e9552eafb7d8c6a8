/*
 * This tree against release 0.1.0, on each row of releases/contests.c.
 *
 * Where a cache's pages happen to lie can change its speed by a fifth for as long as it lives, and
 * taking turns does not cancel that. So the rounds are split among several matches. Each has new
 * caches, and the release that was made first and ran first in one comes second in the next.
 */
#include <string.h>
#include <sys/param.h>

#include "harness/report.h"
#include "releases/contests.h"
#include "sections.h"

enum { NEW, OLD, SIDES };
enum { MATCHES = 6 };

static void play_match(size_t row, const struct script *script, size_t match,
                       struct job totals[SIDES])
{
    const struct release *releases[SIDES] = {[NEW] = &this_release, [OLD] = &old_release};
    struct store *stores[SIDES];
    struct job jobs[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        const struct release *release = releases[(match + i) % SIDES];
        stores[i] = store_start(release->peer, options.size, NULL);
        jobs[i] = release->contests[row].prepare(stores[i], script);
        jobs[i].workers = release->contests[row].workers;
        jobs[i].pinned = true;
    }
    size_t rounds = options.rounds / MATCHES;
    race_for(jobs, SIDES, rounds);
    for (size_t i = 0; i < SIDES; i++) {
        struct job *total = &totals[(match + i) % SIDES];
        total->workers = jobs[i].workers;
        memcpy(total->rate + match * rounds, jobs[i].rate, rounds * sizeof *total->rate);
        store_stop(stores[i]);
    }
}

static void compare(size_t row)
{
    const struct contest *contest = &this_release.contests[row];
    struct script *script = contest->draw ? contest->draw() : NULL;
    struct job totals[SIDES] = {[NEW] = {.name = contest->name}, [OLD] = {.name = "0.1.0"}};
    for (size_t match = 0; match < MATCHES; match++)
        play_match(row, script, match, totals);
    report_ratio(&totals[NEW], &totals[OLD], AT_LEAST_IF_ANY(contest->target));
    if (script)
        script_free(script);
}

void bench_previous(void)
{
    if (!&old_release) {
        for (size_t row = 0; row < this_release.count; row++)
            report_skipped(this_release.contests[row].name,
                           "the build found no git history to take 0.1.0 from");
        return;
    }
    options.seconds /= 10;
    options.rounds = MATCHES * MIN((options.rounds + 1) / 2, ROUNDS_MAX / MATCHES);
    report_note("The median of %d rounds of %g s, on %d pairs of caches.", (int)options.rounds,
                options.seconds, MATCHES);
    for (size_t row = 0; row < this_release.count; row++)
        compare(row);
}
