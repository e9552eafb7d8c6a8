#include "report.h"

#define LIBBSD_NETBSD_VIS /* Either kind will do, but the header warns unless one is chosen. */
#include <bsd/vis.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { COLUMNS_MAX = 16, LINE_SIZE = 1024 };

static const char measure_titles[] =
    "Measure                             \tResult     \tTarget          \tMet   \tBehind it";

/* Shared with the sections' processes. */
static struct {
    unsigned met, missed;
} * score;

static const char *open_table; /* The column titles of the table being printed. */
static size_t widths[COLUMNS_MAX];

/* A cell may hold a file's name, which must not act on the terminal or as Markdown. */
static size_t print_text(const char *text)
{
    char safe[4 * LINE_SIZE];
    strvis(safe, text, VIS_OCTAL | VIS_NL | VIS_NOSLASH);
    for (const char *c = safe; *c; c++) {
        if (options.markdown && strchr("\\|<[*`", *c))
            putchar('\\');
        putchar(*c);
    }
    return strlen(safe);
}

void report_row(const char *cells, ...)
{
    char line[LINE_SIZE], *rest = line;
    va_list args;
    va_start(args, cells);
    vsnprintf(line, sizeof line, cells, args);
    va_end(args);

    fputs(options.markdown ? "| " : "  ", stdout);
    for (size_t i = 0; rest && i < COLUMNS_MAX; i++) {
        size_t width = print_text(strsep(&rest, "\t"));
        if (rest)
            printf("%*s%s", width < widths[i] ? (int)(widths[i] - width) : 0, "",
                   options.markdown ? " | " : "  ");
    }
    puts(options.markdown ? " |" : "");
}

void report_columns(const char *titles)
{
    size_t count = 0;
    for (const char *title = titles; count < COLUMNS_MAX; title++) {
        title += widths[count++] = strcspn(title, "\t");
        if (!*title)
            break;
    }
    open_table = titles;
    putchar('\n');
    report_row("%s", titles);
    if (options.markdown) {
        while (count--)
            fputs("|---", stdout);
        puts("|");
    }
}

void report_note(const char *pattern, ...)
{
    char line[LINE_SIZE];
    va_list args;
    va_start(args, pattern);
    vsnprintf(line, sizeof line, pattern, args);
    va_end(args);

    open_table = NULL;
    fputs(options.markdown ? "\n" : "\n  ", stdout);
    print_text(line);
    putchar('\n');
}

/* At least three significant digits, and none after a whole number. */
static int decimals(double value)
{
    return value == floor(value) || value >= 100 ? 0 : value >= 10 ? 1 : value >= 2 ? 2 : 3;
}

static void open_measures(void)
{
    if (open_table != measure_titles)
        report_columns(measure_titles);
}

void report(const char *measure, double value, const char *unit, struct target target,
            const char *detail, ...)
{
    char behind[LINE_SIZE], goal[64] = "";
    va_list args;
    va_start(args, detail);
    vsnprintf(behind, sizeof behind, detail, args);
    va_end(args);

    const char *verdict = "";
    if (target.bound != NONE) {
        bool met = target.bound == LEAST ? value >= target.value : value <= target.value;
        ++*(met ? &score->met : &score->missed);
        verdict = met ? "met" : "MISSED";
        snprintf(goal, sizeof goal, "%g %s or %s", target.value, unit,
                 target.bound == LEAST ? "more" : "less");
    }
    open_measures();
    report_row("%s\t%.*f %s\t%s\t%s\t%s", measure, decimals(value), value, unit, goal, verdict,
               behind);
}

void report_skipped(const char *measure, const char *reason)
{
    open_measures();
    report_row("%s\tskipped\t\t\t%s", measure, reason);
}

void report_refused(const char *measure, const char *refusal)
{
    score->missed++;
    open_measures();
    report_row("%s\trefused\t\tMISSED\t%s", measure, refusal);
}

void report_ratio_as(const char *measure, const struct job *ours, const struct job *theirs,
                     struct target target)
{
    double ratios[ROUNDS_MAX] = {0}, least = INFINITY, most = 0;
    for (size_t i = 0; i < options.rounds; i++) {
        ratios[i] = ours->rate[i] / theirs->rate[i];
        least = fmin(least, ratios[i]);
        most = fmax(most, ratios[i]);
    }
    size_t round = median_round(ratios);
    report(measure, ratios[round], "x", target, "%.1f ns against %.1f ns; rounds %.*f to %.*f x",
           job_ns(ours, round), job_ns(theirs, round), decimals(least), least, decimals(most),
           most);
}

void report_ratio(const struct job *ours, const struct job *theirs, struct target target)
{
    char *measure = format("%s / %s", ours->name, theirs->name);
    report_ratio_as(measure, ours, theirs, target);
    free(measure);
}

void report_begin(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    score = allocate_shared(1, sizeof *score);
    struct utsname system;
    uname(&system);
    printf("larder %s on Linux %.*s, %s, with %ld cores: %s\n", larder_version(),
           (int)strspn(system.release, "0123456789."), system.release, system.machine,
           sysconf(_SC_NPROCESSORS_ONLN), proc_field("/proc/cpuinfo", "model name").text);
    printf("A %s cache, policy %s, %" PRIu64 " processes; the median of %" PRIu64
           " rounds of %g s.\n",
           size_text(options.size).text, options.policy ? options.policy : larder_policy_name(0),
           options.processes, options.rounds, options.seconds);
    printf("%" PRIu64 " keys of %" PRIu64 " bytes, values of %" PRIu64 " bytes, Zipf %g.\n",
           options.keys, options.key_size, options.value_size, options.zipf);
}

void report_heading(const char *title)
{
    printf("\n%s%s\n", options.markdown ? "### " : "", title);
}

void report_end(void)
{
    printf("\nTargets: %u met, %u missed.\n", score->met, score->missed);
}
