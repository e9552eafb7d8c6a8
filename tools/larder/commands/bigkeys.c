#include "rdb/explain.h"
#include "survey/survey.h"

enum { LIMIT_FOR_PEOPLE = 20 };

static enum exit_status run(const struct args *args)
{
    struct style style = style_of(args);
    struct source *source = source_open(args);
    struct survey survey =
        survey_take(source, args, style.format == STYLE_TEXT ? LIMIT_FOR_PEOPLE : SIZE_MAX);

    tables_print(survey.tables, survey.count, style);
    flush_output();
    if (source->snapshot)
        rdb_notice_later_writes(source->snapshot, source->name);
    source_close(source);
    survey_free(&survey);
    return EXIT_DONE;
}

const struct command bigkeys_command = {
    .name = "bigkeys",
    .operands = "SOURCE",
    .least = 1,
    .most = 1,
    .summary = "Show the largest keys, and memory by size, TTL, type and prefix.",
    .details = SOURCE_DETAILS
    "\n"
    "A string's size is its length, and a collection's is its memory. Memory includes\n"
    "the key and overhead. Text lists 20 of the big keys, and JSON and CSV list all.",
    .flags = {SURVEY_FLAGS, JSON_FLAG, CSV_FLAG, BYTES_FLAG},
    .examples = {"larder bigkeys pages", "larder bigkeys pages --threshold 1M --depth 2 --json",
                 "larder bigkeys pages.dump --csv > keys.csv", "larder bigkeys dump.rdb"},
    .run = run,
};
