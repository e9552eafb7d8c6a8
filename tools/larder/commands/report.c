#include <inttypes.h>
#include <stdlib.h>

#include "cli/outfile.h"
#include "cli/units.h"
#include "rdb/explain.h"
#include "report/panels.h"

enum { BIG_KEYS_LISTED = 50 };

/* clang-format off */
static report_panel *const cache_panels[] = {
    report_headline,
    report_memory,
    report_losses,
    report_advice,
    report_hot_keys,
    report_disk,
    report_histograms,
    report_groups,
    report_keys,
    report_statistics,
    NULL,
};

static report_panel *const snapshot_panels[] = {
    report_snapshot_headline,
    report_histograms,
    report_groups,
    report_keys,
    report_snapshot_contents,
    NULL,
};
/* clang-format on */

static char *subtitle_of(const struct source *source)
{
    const struct rdb_contents *snapshot = source->snapshot;
    struct label date = date_label(source->origin.taken_ms / 1000);

    if (!snapshot)
        return formatted("%s at %s, under the policy %s.",
                         source->cache ? "The live cache" : "A dump taken", date.text,
                         source->origin.policy);

    const struct rdb_options *options = &source->archive.snapshot->options;
    struct label part = label("Database %" PRIu64 " of a", options->database);
    return formatted("%s snapshot of %s, %s at %s.%s", options->one_database ? part.text : "A",
                     *snapshot->server ? snapshot->server : "Redis",
                     snapshot->taken_ms ? "taken" : "read", date.text,
                     snapshot->commands_offset || snapshot->is_aof_base
                         ? " It begins an append-only file, whose later writes are not shown."
                         : "");
}

static enum exit_status run(const struct args *args)
{
    struct source *source = source_open(args);
    struct outfile file = outfile_open(args->count == 2 ? args->operands[1] : "-");
    struct survey survey = survey_take(source, args, BIG_KEYS_LISTED);
    struct report report = {file.file, source->cache, &source->origin, source->snapshot, &survey};

    char *title = formatted("larder: %s", source->origin.name), *subtitle = subtitle_of(source);
    html_page_begin(file.file, title, subtitle);
    for (report_panel *const *panel = source->snapshot ? snapshot_panels : cache_panels; *panel;
         panel++)
        (*panel)(&report);
    html_page_end(file.file);
    outfile_commit(&file);
    if (source->snapshot)
        rdb_notice_later_writes(source->snapshot, source->name);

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
    .examples = {"larder report pages > pages.html", "larder report pages.dump pages.html",
                 "larder report dump.rdb redis.html"},
    .run = run,
};
