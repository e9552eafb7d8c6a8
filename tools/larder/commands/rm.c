#include "cli/open.h"

static enum exit_status run(const struct args *args)
{
    must_reach(args->operands[0], larder_remove(args->operands[0]));
    return EXIT_DONE;
}

const struct command rm_command = {
    .name = "rm",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Remove a cache, and give its memory back.",
    .details = "It works on a damaged cache too. Running workers go on with a new, empty cache\n"
               "if their settings create one. The file of its disk tier is removed too, unless\n"
               "another file has taken its place, or the damage hides which it is.",
    .examples = {"larder rm pages"},
    .run = run,
};
