/* Replays each trace at a ladder of sizes, and checks each size's advice against the others. */
#include <err.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/report.h"
#include "sections.h"
#include "traces/replay.h"

/* Rung n has 2^n MiB. A rung whose advice is checked has two rungs below it, and three above. */
enum { RUNGS = 8, BELOW = 2, ABOVE = 3, ADVISERS = RUNGS - BELOW - ABOVE };
enum { POINTS_PER_RUNG = LARDER_ADVICE_PRESENT / BELOW };

static const uint32_t value_sizes[] = {100, 1000};

/* In points of hit ratio. The spread is the error of saying that size makes no difference. */
struct errors {
    double mean, worst, spread;
};

static struct errors errors_of(const struct replay *ladder)
{
    const double cases = ADVISERS * (BELOW + ABOVE);
    struct errors errors = {0};
    for (int present = BELOW; present < BELOW + ADVISERS; present++) {
        for (int step = -BELOW; step <= ABOVE; step++) {
            const struct larder_advice_point *points = ladder[present].advice.points;
            double real = 1 - ladder[present + step].miss_ratio;
            double error =
                100 * fabs(points[LARDER_ADVICE_PRESENT + step * POINTS_PER_RUNG].hit_ratio - real);
            errors.mean += error / cases;
            errors.worst = fmax(errors.worst, error);
            errors.spread += 100 * fabs(1 - ladder[present].miss_ratio - real) / cases;
        }
    }
    return errors;
}

static struct errors measure(const struct trace *trace, uint32_t value_size)
{
    struct replay *ladder = allocate_shared(RUNGS, sizeof *ladder);
    for (size_t rung = 0; rung < RUNGS; rung++)
        ladder[rung] = (struct replay){trace, &larder_peer, .size = (uint64_t)MIB << rung,
                                       .value_size = value_size};
    replay_all(ladder, RUNGS);
    return errors_of(ladder);
}

static void measure_all(const char *const *paths, size_t count)
{
    double means[COUNT(value_sizes)] = {0};

    report_note("Caches of 4, 8 and 16 MiB each advise on a quarter, a half, and 2, 4 and 8 times "
                "their size. Errors are in points of hit ratio. The spread is how far those "
                "sizes' real hit ratios lie from the adviser's own.");
    report_columns("Trace              \tValues \tMean error\tWorst \tSpread");
    for (size_t i = 0; i < count; i++) {
        const struct trace *trace = trace_read(paths[i]);
        for (size_t v = 0; v < COUNT(value_sizes); v++) {
            struct errors errors = measure(trace, value_sizes[v]);
            report_row("%s\t%u B\t%.2f\t%.2f\t%.2f", basename(paths[i]), value_sizes[v],
                       errors.mean, errors.worst, errors.spread);
            means[v] += errors.mean / (double)count;
        }
    }
    for (size_t v = 0; v < COUNT(value_sizes); v++) {
        char *name = format("Mean error, values of %u B", value_sizes[v]);
        report(name, means[v], "points", AT_MOST(3), "each trace counts alike");
        free(name);
    }
}

void bench_advice(void)
{
    struct stat file;
    if (!options.traces) {
        report_note("Not measured: no traces were given. Use --traces, or make bench TRACES=dir.");
    } else if (stat(options.traces, &file) != 0 || !S_ISDIR(file.st_mode)) {
        measure_all(&options.traces, 1);
    } else {
        char *pattern = format("%s/*.zst", options.traces);
        glob_t found;
        if (glob(pattern, 0, NULL, &found) != 0)
            errx(FAILED, "there is no trace %s", pattern);
        measure_all((const char *const *)found.gl_pathv, found.gl_pathc);
        globfree(&found);
        free(pattern);
    }
}
