/* larder-bench: measures larder beside its peers. README.md gives the method. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "harness/chart.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/sandbox.h"
#include "harness/times.h"
#include "harness/util.h"
#include "sections.h"

#define AS_ROW(name, title) {#name, title, bench_##name, false},
static struct section {
    const char *name, *title;
    void (*run)(void);
    bool chosen;
} sections[] = {SECTIONS(AS_ROW)};

static void print_help(void)
{
    puts("Usage: larder-bench [OPTION]... [SECTION]...\n"
         "Measures larder beside its peers. A missed target is shown, and is no failure.\n\n"
         "Sections, all by default:");
    for (size_t i = 0; i < COUNT(sections); i++)
        printf("  %-20s%s\n", sections[i].name, sections[i].title);
    puts("\nOptions:");
    options_print_help();
}

static void choose(const char *name)
{
    for (size_t i = 0; i < COUNT(sections); i++) {
        if (strcasecmp(name, sections[i].name) == 0) {
            sections[i].chosen = true;
            return;
        }
    }
    errx(FAILED, "there is no section '%s'; --help lists them", name);
}

int main(int argc, char **argv)
{
    int first_name = options_parse(argc, argv);
    if (options.help) {
        print_help();
        return 0;
    }
    for (int i = first_name; i < argc; i++)
        choose(argv[i]);

    report_begin();
    chart_begin();
    times_begin();
    int status = 0;
    for (size_t i = 0; i < COUNT(sections); i++) {
        if (first_name < argc && !sections[i].chosen)
            continue;
        report_heading(sections[i].title);
        if (!sandbox_run(sections[i].run)) {
            report_note("This section failed.");
            status = FAILED;
        }
    }
    report_end();
    if (options.chart)
        chart_write(options.chart);
    if (options.times)
        times_write(options.times);
    return status;
}
