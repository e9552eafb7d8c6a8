#include <inttypes.h>
#include <string.h>

#include "cli/open.h"
#include "dump/restore.h"
#include "rdb/explain.h"

/* A cache that exists is left with its own settings. */
static struct larder *create_or_open(const struct args *args, const struct dump_origin *origin)
{
    struct larder_options options = {.size = origin->stats.size_bytes,
                                     .policy = *origin->policy ? origin->policy : NULL,
                                     .events_size = origin->events_size,
                                     .compress_above = origin->compress_above,
                                     .creation = LARDER_CREATE_NEW};
    struct larder *cache;

    options = creation_options(args, options);
    enum larder_status status = larder_open(args->operands[0], &options, &cache);
    if (status == LARDER_EXISTS)
        return open_to_store(args);
    must(status);
    return cache;
}

static void refuse_settings(const struct args *args)
{
    static const struct flag settings[] = {CREATION_FLAGS};

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (args_text(args, settings[i].name) && strcmp(settings[i].name, "owner") != 0)
            fail("--%s describes a new cache, so it needs --create", settings[i].name);
}

/* Values that the disk's ring has overwritten are counted as evictions only once they are found. */
static void notice_evictions(const struct larder_stats *before, const struct larder_stats *after)
{
    if (after->evictions > before->evictions)
        notice("%" PRIu64 " items were evicted meanwhile; a larger cache would keep more",
               after->evictions - before->evictions);
    if (before->disk_used_bytes + after->disk_sent_bytes - before->disk_sent_bytes >
        after->disk_size_bytes)
        notice("the disk tier is full, so its oldest values were overwritten; a larger one would "
               "keep more");
}

static enum exit_status run(const struct args *args)
{
    struct rdb_options options = archive_options(args);
    struct larder *cache = NULL;

    /* Report a wrong name before the slow verification, but create a cache only after it. */
    if (!args_text(args, "create")) {
        refuse_settings(args);
        if (try_to_look(args->operands[0], &cache) == LARDER_NO_CACHE)
            fail_for_no_cache(args->operands[0], "--create");
        larder_close(cache);
        cache = open_to_store(args);
    }
    struct verified dump = restore_verify(args->operands[1], options);
    if (!cache)
        cache = create_or_open(args, &dump.origin);

    if (stats_of(cache).followed)
        fail("nothing was restored: '%s' follows a server, whose keys may have changed since the "
             "dump; let it fill by itself, or run 'larder unfollow' first",
             args->operands[0]);

    struct larder_stats before = stats_of(cache);
    struct outcome outcome = restore_store(
        cache, &dump, args_text(args, "overwrite") ? LARDER_ALWAYS : LARDER_IF_ABSENT);
    struct larder_stats after = stats_of(cache);
    larder_close(cache);
    fclose(dump.file);

    printf("restored %" PRIu64 " items; %" PRIu64 " had expired\n", outcome.stored,
           outcome.expired);
    flush_output();
    rdb_notice_omissions(&dump.snapshot);
    rdb_notice_later_writes(&dump.snapshot, dump.name);
    if (outcome.kept)
        notice("%" PRIu64 " keys kept the values that they have now; --overwrite replaces them",
               outcome.kept);
    notice_evictions(&before, &after);
    if (outcome.refused)
        fail("%" PRIu64 " item%s did not fit; enlarge the cache with 'larder config', and "
             "restore again",
             outcome.refused, outcome.refused == 1 ? "" : "s");
    /* The file holds newer values than the cache now does. */
    return dump.snapshot.commands_offset ? EXIT_ERROR : EXIT_DONE;
}

const struct command restore_command = {
    .name = "restore",
    .operands = "NAME FILE",
    .least = 2,
    .most = 2,
    .summary = "Store the items of a dump, or of a Redis snapshot.",
    .details = "The file is verified first, so a truncated or damaged one changes nothing.\n"
               "Items keep their expiry times, and existing keys keep their values. A FILE of -\n"
               "is standard input, which is spooled in TMPDIR or /var/tmp. A cache that --create\n"
               "makes has the dumped cache's size and policy, unless options give others.\n"
               "Each key is stored whole or left as it was, so a restore that failed or was\n"
               "interrupted can be run again.\n"
               "A snapshot (.rdb) of Redis or Valkey needs --db if it has several databases, and\n"
               "--create makes a cache that is large enough for it. What no cache can hold, such\n"
               "as a stream, is counted and named.",
    .flags = {{"overwrite", NULL, "Replace the values that keys have now."},
              {"create", NULL, "Make the cache if there is none."},
              DB_FLAG,
              CREATION_FLAGS},
    .examples = {"larder restore pages pages.dump", "larder restore copy pages.dump --create",
                 "gzip -dc pages.dump.gz | larder restore pages - --overwrite",
                 "larder restore sessions dump.rdb --db 0 --create"},
    .run = run,
};
