#include "inspect/source.h"

#include <stdlib.h>
#include <string.h>

#include "cli/clock.h"
#include "cli/open.h"
#include "inspect/caches.h"

const char *type_name(enum larder_type type)
{
    static const char *const names[] = {
        [LARDER_STRING] = "string", [LARDER_HASH] = "hash", [LARDER_LIST] = "list",
        [LARDER_SET] = "set",       [LARDER_ZSET] = "zset", [RDB_STREAM] = "stream",
        [RDB_MODULE] = "module",    [RDB_ARRAY] = "array"};

    return (size_t)type < COUNT_OF(names) && names[type] ? names[type] : "unknown";
}

void must_be_sound(const struct blocks *blocks, const char *name)
{
    if (*blocks->problem)
        fail("%s %s", name, blocks->problem);
}

static bool ends_as_snapshot(const char *name)
{
    const char *suffix = strrchr(name, '.');

    return suffix && strcasecmp(suffix, ".rdb") == 0;
}

/* In doubt, it chooses the kind whose failure will tell the user more. */
static bool names_a_file(const char *name)
{
    bool is_path = strchr(name, '/');
    struct larder *cache = NULL;
    struct stat file;

    if (strcmp(name, "-") == 0)
        return true;
    if (!is_path && cache_file(name, &file))
        return false;
    if (stat(name, &file) != 0)
        return ends_as_snapshot(name);
    if (!S_ISREG(file.st_mode))
        return S_ISFIFO(file.st_mode) || (is_path && S_ISDIR(file.st_mode));
    if (archive_recognizes(name))
        return true;

    enum larder_status status = is_path ? try_to_look(name, &cache) : LARDER_NO_CACHE;
    larder_close(cache);
    if (status != LARDER_OK && ends_as_snapshot(name))
        return true;
    if (status == LARDER_CORRUPT)
        fail("%s is not a valid cache, a dump or a Redis snapshot; if it is a cache, run 'larder "
             "check' on it",
             name);
    return false;
}

static void must_be_readable(const struct source *source)
{
    if (archive_problem(&source->archive))
        fail("%s %s", source->name, archive_problem(&source->archive));
}

struct source *source_open(const struct args *args)
{
    struct rdb_options options = archive_options(args);
    const char *name = args->operands[0];

    if (!names_a_file(name)) {
        struct larder *cache = open_to_look(name);

        if (options.one_database)
            fail("'%s' is a cache, which has no databases; leave out --db", name);
        return source_of_cache(cache, name);
    }

    struct source *source = allocated(calloc(1, sizeof *source));
    source->file = archive_file_open(name, &source->name);
    source->archive = archive_open(source->file, NULL, &options);
    must_be_readable(source);
    source->origin = archive_origin(&source->archive);
    if (source->archive.snapshot) {
        const char *slash = strrchr(source->name, '/');

        source->snapshot = &source->archive.snapshot->contents;
        snprintf(source->origin.name, sizeof source->origin.name, "%s",
                 slash ? slash + 1 : source->name);
        if (!source->origin.taken_ms)
            source->origin.taken_ms = clock_ms(CLOCK_REALTIME);
    }
    return source;
}

struct source *source_of_cache(struct larder *cache, const char *name)
{
    struct larder_info info = info_of(cache);
    struct source *source = allocated(malloc(sizeof *source));

    *source = (struct source){.origin = {.taken_ms = clock_ms(CLOCK_REALTIME),
                                         .events_size = info.events_size,
                                         .compress_above = info.compress_above,
                                         .stats = stats_of(cache)},
                              .cache = cache,
                              .name = name,
                              .id = info.id};
    snprintf(source->origin.name, sizeof source->origin.name, "%s", name);
    snprintf(source->origin.policy, sizeof source->origin.policy, "%s", info.policy);
    return source;
}

void source_close(struct source *source)
{
    if (source->file) {
        archive_close(&source->archive);
        fclose(source->file);
    }
    larder_close(source->cache);
    free(source);
}

static bool next_in_cache(struct source *source, struct dump_bytes *key, struct larder_item *item)
{
    key->bytes = source->key;
    if (found(larder_scan(source->cache, &source->cursor, source->key, &key->length, item)))
        return true;
    if (info_of(source->cache).id != source->id)
        fail("the cache '%s' was replaced while it was being read; try again", source->name);
    return false;
}

static bool next_in_file(struct source *source, struct dump_bytes *key, struct larder_item *item)
{
    uint64_t taken_ms = source->origin.taken_ms;
    struct gathering measured = {0};
    struct dump_item stored;

    while (archive_next(&source->archive, &stored)) {
        if (archive_value(&source->archive, &stored, &measured) == VALUE_NONE)
            continue;
        if (source->snapshot)
            source->database = source->archive.snapshot->database;
        *key = stored.key;
        *item = (struct larder_item){.type = stored.type,
                                     .flags = stored.flags,
                                     .length = stored.length,
                                     .footprint = stored.footprint,
                                     .note = stored.note};
        if (stored.deadline_ms)
            item->ttl_ms = stored.deadline_ms > taken_ms ? stored.deadline_ms - taken_ms : 1;
        return true;
    }
    must_be_readable(source);
    return false;
}

bool source_next(struct source *source, struct dump_bytes *key, struct larder_item *item)
{
    return source->cache ? next_in_cache(source, key, item) : next_in_file(source, key, item);
}
