#include "cli/open.h"

static enum exit_status run(const struct args *args)
{
    struct larder *cache = open_to_manage(args->operands[0]);

    must(larder_clear(cache));
    larder_close(cache);
    return EXIT_DONE;
}

const struct command clear_command = {
    .name = "clear",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Remove every item.",
    .details = "It is one atomic step, whatever the size. Settings and counters stay.",
    .examples = {"larder clear pages"},
    .run = run,
};
