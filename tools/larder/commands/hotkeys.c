#include "cli/open.h"
#include "cli/units.h"
#include "inspect/samples.h"

static enum exit_status run(const struct args *args)
{
    struct style style = style_of(args);
    uint64_t most = args_number(args, "top", parse_count, 20);
    struct larder *cache = open_to_look(args->operands[0]);

    must(larder_hot_keys(cache, NULL, 0, &(size_t){0})); /* Fails if sampling is off. */
    struct table table = hot_keys_table(cache, most);
    if (table.rows == 0)
        notice("no reads have been sampled lately; try again while the application is in use");
    tables_print(&table, 1, style);
    table_free(&table);
    larder_close(cache);
    return EXIT_DONE;
}

const struct command hotkeys_command = {
    .name = "hotkeys",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Show the most-read keys, with their rates.",
    .details = "Workers sample their reads all the time, under any policy, so it answers at\n"
               "once. A read's weight halves every five seconds. Misses count too: a hot key\n"
               "that is not stored sends every reader to the origin. Of such a key, only the\n"
               "first 104 bytes are known.",
    .flags = {{"top", "N", "How many keys to list. The default is 20."},
              JSON_FLAG,
              CSV_FLAG,
              NOHEADINGS_FLAG},
    .examples = {"larder hotkeys pages", "larder hotkeys pages --top 5 --json"},
    .run = run,
};
