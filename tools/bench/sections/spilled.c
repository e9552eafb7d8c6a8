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
    struct census {
        uint64_t batches, scans, keys;
    } census;
};

static struct census *census;

/* The statistic `items` has lapped values until they are cleaned, so this counts by scanning. */
static size_t serve_and_count(void *cache, const struct request *requests, size_t count)
{
    enum { BATCHES_PER_SCAN = 8 };
    char key[LARDER_KEY_MAX];
    struct larder_stats stats;

    must(larder_stats(cache, &stats));
    if (stats.evictions && census->batches++ % BATCHES_PER_SCAN == 0) {
        census->scans++;
        for (uint64_t cursor = 0;
             larder_scan(cache, &cursor, key, &(size_t){0}, NULL) == LARDER_OK;)
            census->keys++;
    }
    return store_serve(&(struct store){.peer = &larder_peer}, cache, requests, count);
}

static void replay(struct replay *result, const struct peer *peer, const struct trace *trace,
                   uint64_t size)
{
    *result = (struct replay){trace, peer, .size = size, .value_size = TIERED_VALUE};
    replay_all(result, 1);
}

/* In turn within each trace, since a size depends on what the cache before has held. */
static void play(void *trials, size_t number)
{
    struct trial *trial = (struct trial *)trials + number;
    struct replay *replays = trial->replays;
    const struct trace *trace = replays[0].trace;
    uint64_t size = roundup(trace->distinct / 4 * TIERED_VALUE / (DISK_TIMES + 1) + 1, MIB);
    struct tiered counted = tiered_larder(DISK_TIMES);

    census = &trial->census;
    counted.peer.serve = serve_and_count;
    replay(&replays[ALONE], &larder_peer, trace, size);
    replay(&replays[TIERED], &counted.peer, trace, size);
    if (census->scans)
        replays[TIERED].items = (double)census->keys / (double)census->scans;
    replay(&replays[IN_MEMORY], &larder_peer, trace,
           size_to_hold(trace, replays[TIERED].items, TIERED_VALUE));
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
                row->trace,
                .replays = {{.trace = trace_read(format("%s/%s.zst", folder, row->trace))}}};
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
        *trials = (struct trial){basename(options.traces),
                                 .replays = {{.trace = trace_read(options.traces)}}};
    }
    in_parallel(count, play, trials);
    report_trials(trials, count);
}
