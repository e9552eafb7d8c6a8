#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cli/key.h"
#include "cli/open.h"
#include "inspect/glob.h"

static uint64_t remove_matching(struct larder *cache, const char *prefix, const char *pattern)
{
    size_t pattern_len = strlen(pattern), key_len;
    uint64_t removed = 0, cursor = 0;
    char bytes[LARDER_KEY_MAX];

    while (found(larder_scan_with_leases(cache, &cursor, bytes, &key_len, NULL, NULL))) {
        struct key key = {bytes, key_len};

        if (key_strip(&key, prefix) && glob_matches(pattern, pattern_len, key.bytes, key.length))
            removed += found(larder_del(cache, bytes, key_len));
    }
    return removed;
}

static enum exit_status run(const struct args *args)
{
    const char *pattern = args_text(args, "match");
    uint64_t removed = 0;

    if (!pattern == (args->count == 1))
        args_refuse(args, "give either keys or --match");

    struct larder *cache = open_to_manage(args->operands[0]);
    for (int i = 1; i < args->count; i++) {
        struct key key = key_operand(args, i);

        if (found(larder_del(cache, key.bytes, key.length)))
            removed++;
        else
            key_explain_miss(args, cache, key);
    }
    if (pattern) {
        removed = remove_matching(cache, key_prefix(args).text, pattern);
        printf("%" PRIu64 "\n", removed);
    }
    larder_close(cache);
    return removed ? EXIT_DONE : EXIT_MISS;
}

const struct command del_command = {
    .name = "del",
    .operands = "NAME [KEY...]",
    .least = 1,
    .most = INT_MAX,
    .summary = "Remove keys, by name or by pattern.",
    .details = "With --match, it prints how many it removed. 'larder scan' shows beforehand what\n"
               "a pattern matches. Exits with 1 if there was nothing to remove.",
    .flags = {{"match", "PATTERN", "Remove every key that matches."}, ESCAPED_FLAG, USER_FLAG},
    .examples = {"larder del pages greeting", "larder del pages --match 'user:*'"},
    .run = run,
};
