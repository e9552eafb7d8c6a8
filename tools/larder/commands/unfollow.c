#include "cli/open.h"

static enum exit_status run(const struct args *args)
{
    struct larder *cache = open_to_manage(args->operands[0]);

    if (!found(larder_unfollow(cache)))
        notice("the cache '%s' follows nothing, and is left as it is", args->operands[0]);
    larder_close(cache);
    return EXIT_DONE;
}

const struct command unfollow_command = {
    .name = "unfollow",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Make a followed cache an empty, ordinary one.",
    .details = "End 'larder follow' first. Workers that read through then go to the server for\n"
               "every key.",
    .examples = {"larder unfollow pages"},
    .run = run,
};
