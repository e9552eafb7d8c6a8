#include <inttypes.h>
#include <stdio.h>

#include "cli/key.h"
#include "cli/open.h"
#include "cli/units.h"

static enum exit_status run(const struct args *args)
{
    struct key key = key_operand(args, 1);
    int64_t delta = args->count == 3 ? parse_integer(args->operands[2]) : 1, result;
    uint64_t ttl_ms = args_number(args, "ttl", parse_duration, 0);
    struct larder *cache = open_to_store(args);

    must(larder_incr(cache, key.bytes, key.length, delta, ttl_ms, &result));
    printf("%" PRId64 "\n", result);
    larder_close(cache);
    return EXIT_DONE;
}

const struct command incr_command = {
    .name = "incr",
    .operands = "NAME KEY [DELTA]",
    .least = 2,
    .most = 3,
    .summary = "Add to a number, and print the result.",
    .details = "DELTA is 1 unless given, and may be negative. A missing key counts as 0.",
    .flags = {{"ttl", "TIME", "The key's lifetime, if this creates it."},
              ESCAPED_FLAG,
              USER_FLAG,
              OWNER_FLAG},
    .examples = {"larder incr pages visits", "larder incr pages quota -5 --ttl 1m"},
    .run = run,
};
