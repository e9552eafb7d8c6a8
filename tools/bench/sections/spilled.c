/*
 * Whether a disk is worth as much as memory. Each trace is played to a cache that holds about a
 * quarter of its keys, eight ninths of them on the disk, and then to one that holds as many in
 * memory. What difference in items is left is corrected for by the misses of exact LRU.
 */
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "harness/process.h"
#include "harness/report.h"
#include "peers/tiered.h"
#include "sections.h"
#include "traces/reference.h"
#include "traces/replay.h"

enum { DISK_TIMES = 8 };
enum { ALONE, TIERED, IN_MEMORY, CACHES };

struct trial {
    const char *name;
    struct replay replays[CACHES];
};

/* In turn within each trace, since a size depends on what the cache before has held. */
static void play(void *trials, size_t number)
{
    struct replay *replays = ((struct trial *)trials)[number].replays;
    const struct trace *trace = replays[0].trace;
    uint64_t size = MAX(trace->distinct / 4 * TIERED_VALUE / (DISK_TIMES + 1), LARDER_SIZE_MIN);

    for (size_t cache = 0; cache < CACHES; cache++) {
        replays[cache] = (struct replay){
            trace, cache == TIERED ? tiered_larder(DISK_TIMES) : &larder_peer,
            .size = cache == IN_MEMORY ? size_to_hold(trace, replays[TIERED].items, TIERED_VALUE)
                                       : size,
            .value_size = TIERED_VALUE};
        replay_all(&replays[cache], 1);
    }
}

static double relative_misses(const struct trial *trial)
{
    const struct replay *ours = &trial->replays[TIERED], *theirs = &trial->replays[IN_MEMORY];
    double shift = trace_lru(ours->trace, ours->items) / trace_lru(ours->trace, theirs->items);
    return ours->miss_ratio / (theirs->miss_ratio * shift);
}

static void report_trials(const struct trial *trials, size_t count)
{
    const struct trial *worst = trials;
    double sum = 0;

    report_columns("Trace          \tMemory    \tHeld  \tMisses, no disk\tWith the disk\t"
                   "All in memory\tRatio");
    for (const struct trial *t = trials; t < trials + count; t++) {
        report_row("%s\t%s\t%.0f\t%.4f\t%.4f\t%.4f\t%.3f", t->name,
                   size_text(t->replays[TIERED].size).text, t->replays[TIERED].items,
                   t->replays[ALONE].miss_ratio, t->replays[TIERED].miss_ratio,
                   t->replays[IN_MEMORY].miss_ratio, relative_misses(t));
        sum += relative_misses(t);
        worst = relative_misses(t) > relative_misses(worst) ? t : worst;
    }
    report("Misses / all in memory, mean", sum / (double)count, "x", AT_MOST(1.1), "%zu traces",
           count);
    report("Misses / all in memory, worst", relative_misses(worst), "x", AT_MOST(1.1), "%s",
           worst->name);
}

static struct trial *read_folder(const char *folder, size_t *count)
{
    size_t length;
    const struct reference *rows = reference_read(format("%s/reference.tsv", folder), &length);
    struct trial *trials = allocate_shared(length, sizeof *trials);

    *count = 0;
    for (const struct reference *row = rows; row < rows + length; row++) {
        size_t known = 0;
        while (known < *count && strcmp(trials[known].name, row->trace) != 0)
            known++;
        if (known == *count)
            trials[(*count)++] = (struct trial){
                row->trace, {{.trace = trace_read(format("%s/%s.zst", folder, row->trace))}}};
    }
    return trials;
}

void bench_spilled(void)
{
    struct stat file;
    struct trial *trials;
    size_t count = 1;

    if (!options.traces) {
        report_note("Not measured: no traces were given.");
        return;
    }
    if (stat(options.traces, &file) == 0 && S_ISDIR(file.st_mode)) {
        trials = read_folder(options.traces, &count);
    } else {
        trials = allocate_shared(1, sizeof *trials);
        *trials = (struct trial){basename(options.traces), {{.trace = trace_read(options.traces)}}};
    }
    in_parallel(count, play, trials);
    report_trials(trials, count);
}
