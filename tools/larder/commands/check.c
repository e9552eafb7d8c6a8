#include <stdio.h>

#include "cli/open.h"

static void print_problem(void *count, const char *problem)
{
    ++*(unsigned *)count;
    puts(problem);
}

static enum exit_status run(const struct args *args)
{
    const char *name = args->operands[0];
    unsigned problems = 0;
    struct larder *cache;

    enum larder_status status = try_to_look(name, &cache);
    if (status == LARDER_OK)
        status = larder_check(cache, print_problem, &problems);
    if (status != LARDER_CORRUPT)
        must_reach(name, status);
    else if (problems == 0)
        puts(larder_last_error());
    larder_close(cache);

    if (status == LARDER_OK) {
        puts("ok");
        return EXIT_DONE;
    }
    flush_output();
    notice("'%s' is damaged; 'larder create --replace' puts an empty cache in its place", name);
    return EXIT_MISS;
}

const struct command check_command = {
    .name = "check",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Verify a cache while it is in use.",
    .details = "Prints ok, or a line for each problem and exits with 1. The unfinished write of\n"
               "a killed or stopped worker is not damage.",
    .examples = {"larder check pages"},
    .run = run,
};
