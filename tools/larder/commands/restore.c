#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/clock.h"
#include "cli/open.h"
#include "cli/outfile.h"
#include "cli/progress.h"
#include "dump/types.h"
#include "inspect/source.h"

enum { REFUSALS_NAMED = 10 };

/* A dump that has been read to its end, and is ready to be read again. */
struct verified {
    FILE *file;
    const char *name;
    struct dump_origin origin;
    uint64_t items;
};

struct outcome {
    uint64_t stored, expired, kept, refused;
};

static struct verified verify(const char *path)
{
    struct verified dump = {0};
    FILE *file = dump_file_open(path, &dump.name);
    struct dump_item item;
    struct stat status;

    bool seekable = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
    off_t start = seekable ? ftello(file) : 0;
    dump.file = seekable ? file : spool_open();

    struct dump_reader *reader = dump_reader_new(file, seekable ? NULL : dump.file);
    progress_start("verifying", reader->origin.stats.items);
    for (; dump_read_item(reader, &item); dump.items++) {
        if (!dump_can_load(item.type))
            fail("nothing was restored: %s holds a %s, which this larder cannot store", dump.name,
                 type_name(item.type));
        progress_step(item.footprint);
    }
    progress_end();
    if (*reader->in.problem)
        fail("nothing was restored: %s %s", dump.name, reader->in.problem);
    if (fseeko(dump.file, start, SEEK_SET) != 0)
        fail("%s cannot be read again: %s", dump.name, strerror(errno));
    dump.origin = reader->origin;
    dump_reader_free(reader);
    if (!seekable)
        fclose(file);
    return dump;
}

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

static void load_item(struct larder *cache, struct dump_reader *reader,
                      const struct dump_item *item, enum larder_when when, struct outcome *outcome)
{
    struct larder_put_options options = {.when = when, .flags = item->flags, .note = item->note};

    if (item->deadline_ms) {
        uint64_t now = clock_ms(CLOCK_REALTIME);

        if (item->deadline_ms <= now) {
            outcome->expired++;
            return;
        }
        options.ttl_ms = item->deadline_ms - now;
    }

    enum larder_status status = dump_load(cache, reader, item, &options);
    if (status == LARDER_EXISTS) {
        outcome->kept++;
    } else if (status != LARDER_TOO_BIG && status != LARDER_FULL) {
        outcome->stored += found(status);
    } else if (outcome->refused++ < REFUSALS_NAMED) {
        notice_about(item->key.bytes, item->key.length, larder_last_error());
    }
}

static struct outcome load(struct larder *cache, const struct verified *dump, enum larder_when when)
{
    struct dump_reader *reader = dump_reader_new(dump->file, NULL);
    struct outcome outcome = {0};
    struct dump_item item;

    progress_start("restoring", dump->items);
    while (dump_read_item(reader, &item) && dump_can_load(item.type)) {
        load_item(cache, reader, &item, when, &outcome);
        progress_step(item.footprint);
    }
    progress_end();
    if (*reader->in.problem || !feof(dump->file))
        fail("%s changed while it was being restored, after %" PRIu64 " items; try again",
             dump->name, outcome.stored);
    dump_reader_free(reader);
    return outcome;
}

static void refuse_settings(const struct args *args)
{
    static const struct flag settings[] = {CREATION_FLAGS};

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (args_text(args, settings[i].name) && strcmp(settings[i].name, "owner") != 0)
            fail("--%s describes a new cache, so it needs --create", settings[i].name);
}

static enum exit_status run(const struct args *args)
{
    struct larder *cache = NULL;

    /* A wrong name is told before a long reading, and a cache is made only after it. */
    if (!args_text(args, "create")) {
        refuse_settings(args);
        cache = open_to_store(args);
    }
    struct verified dump = verify(args->operands[1]);
    if (!cache)
        cache = create_or_open(args, &dump.origin);

    uint64_t evictions = stats_of(cache).evictions;
    struct outcome outcome =
        load(cache, &dump, args_text(args, "overwrite") ? LARDER_ALWAYS : LARDER_IF_ABSENT);
    evictions = stats_of(cache).evictions - evictions;
    larder_close(cache);
    fclose(dump.file);

    printf("restored %" PRIu64 " items; %" PRIu64 " had expired\n", outcome.stored,
           outcome.expired);
    flush_output();
    if (outcome.kept)
        notice("%" PRIu64 " keys kept the values that they have now; --overwrite replaces them",
               outcome.kept);
    if (evictions)
        notice("%" PRIu64 " items were evicted meanwhile; a larger cache would keep more",
               evictions);
    if (outcome.refused)
        fail("%" PRIu64 " items did not fit; give the cache more room with 'larder config', and "
             "restore again",
             outcome.refused);
    return EXIT_DONE;
}

const struct command restore_command = {
    .name = "restore",
    .operands = "NAME FILE",
    .least = 2,
    .most = 2,
    .summary = "Store the items of a dump.",
    .details = "The whole dump is verified first, so a cut or damaged one changes nothing. Items\n"
               "keep their deadlines, and a key that has a value already keeps it. A FILE of -\n"
               "is standard input, which is spooled in TMPDIR or /var/tmp. A cache that --create\n"
               "makes has the dumped cache's size and policy, unless options give others.",
    .flags = {{"overwrite", NULL, "Replace the values that keys have now."},
              {"create", NULL, "Make the cache if there is none."},
              CREATION_FLAGS},
    .examples = {"larder restore pages pages.dump", "larder restore copy pages.dump --create",
                 "gzip -dc pages.dump.gz | larder restore pages - --overwrite"},
    .run = run,
};
