#include <stdlib.h>

#include "cli/outfile.h"
#include "cli/units.h"
#include "report/panels.h"

enum { BIG_KEYS_LISTED = 50 };

/* clang-format off */
static report_panel *const panels[] = {
    report_headline,
    report_memory,
    report_losses,
    report_advice,
    report_hot_keys,
    report_histograms,
    report_groups,
    report_keys,
    report_statistics,
};
/* clang-format on */

static enum exit_status run(const struct args *args)
{
    struct source *source = source_open(args->operands[0]);
    struct outfile file = outfile_open(args->count == 2 ? args->operands[1] : "-");
    struct survey survey = survey_take(source, args, BIG_KEYS_LISTED);
    const struct dump_origin *origin = &source->origin;
    struct report report = {file.file, source->cache, origin, &survey};

    char *title = formatted("larder: %s", origin->name);
    char *subtitle = formatted("%s at %s, under the policy %s.",
                               source->cache ? "The live cache" : "A dump taken",
                               date_label(origin->taken_ms / 1000).text, origin->policy);
    html_page_begin(file.file, title, subtitle);
    for (size_t i = 0; i < COUNT_OF(panels); i++)
        panels[i](&report);
    html_page_end(file.file);
    outfile_commit(&file);

    free(title);
    free(subtitle);
    survey_free(&survey);
    source_close(source);
    return EXIT_DONE;
}

const struct command report_command = {
    .name = "report",
    .operands = "SOURCE [FILE]",
    .least = 1,
    .most = 2,
    .summary = "Write one HTML page with charts of what is inside.",
    .details = SOURCE_DETAILS
    "\n"
    "The page goes to standard output, or to a private FILE. It has no script and\n"
    "loads nothing. It shows keys, and never values.",
    .flags = {SURVEY_FLAGS},
    .examples = {"larder report pages > pages.html", "larder report pages.dump pages.html"},
    .run = run,
};
