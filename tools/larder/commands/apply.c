#include "cli/open.h"
#include "inspect/pending.h"

/* Opening a cache to write upgrades it. */
static struct larder_options pending_options(const char *name)
{
    struct larder *cache = open_to_manage(name);
    struct larder_info info = info_of(cache);
    struct larder_options options = {.creation = LARDER_CREATE_NEVER,
                                     .owner = "*",
                                     .size = info.pending_size,
                                     .policy = info.pending_policy,
                                     .events_size = info.pending_events_size};

    /* Only the application may name a new file, so that stays pending. A size needs none. */
    if (info.pending_disk_size && disk_of(cache).size)
        must(larder_set_disk(cache, NULL, info.pending_disk_size));
    larder_close(cache);
    return options;
}

static enum exit_status run(const struct args *args)
{
    const char *name = args->operands[0];
    struct larder_options options = pending_options(name);
    struct larder *cache;

    must_reach(name, larder_open(name, &options, &cache));

    struct larder_info info = info_of(cache);
    char *pending = pending_explanation(&info);
    if (pending)
        fail("%s", pending);
    larder_close(cache);
    return EXIT_DONE;
}

const struct command apply_command = {
    .name = "apply",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Upgrade a cache, and apply the settings that are pending.",
    .details = "Some changes copy every item into a new file, which needs room for both files\n"
               "and no other process attached. Run this while the workers are stopped, so that\n"
               "no request has to wait for the copy. It fails, and says why, if a setting stays\n"
               "pending.",
    .examples = {"larder apply pages"},
    .run = run,
};
