#include "inspect/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/clock.h"
#include "cli/open.h"
#include "inspect/caches.h"

const char *type_name(enum larder_type type)
{
    static const char *const names[] = {[LARDER_STRING] = "string",
                                        [LARDER_HASH] = "hash",
                                        [LARDER_LIST] = "list",
                                        [LARDER_SET] = "set",
                                        [LARDER_ZSET] = "zset"};

    return (size_t)type < COUNT_OF(names) ? names[type] : "unknown";
}

FILE *dump_file_open(const char *path, const char **name)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

    if (!file)
        fail("%s cannot be read: %s", path, strerror(errno));
    if (isatty(fileno(file)))
        fail("a dump cannot be typed at a terminal; name a file, or pipe one in");
    *name = file == stdin ? "standard input" : path;
    return file;
}

void must_be_sound(const struct blocks *blocks, const char *name)
{
    if (*blocks->problem)
        fail("%s %s", name, blocks->problem);
}

static bool starts_as_dump(const char *path)
{
    char start[DUMP_MAGIC_BYTES];
    FILE *file = fopen(path, "re");

    if (!file)
        return false;
    size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    return length > 0 && memcmp(start, DUMP_MAGIC, length) == 0;
}

static bool names_a_dump(const char *name)
{
    struct larder *cache = NULL;
    struct stat file;

    if (strcmp(name, "-") == 0)
        return true;
    if ((!strchr(name, '/') && cache_file(name, &file)) || stat(name, &file) != 0)
        return false;
    if (!S_ISREG(file.st_mode))
        return S_ISFIFO(file.st_mode);
    if (starts_as_dump(name))
        return true;
    if (strchr(name, '/') && try_to_look(name, &cache) == LARDER_CORRUPT)
        fail("%s is neither a valid cache nor a dump; unpack a compressed dump first, or run "
             "'larder check' on a cache",
             name);
    larder_close(cache);
    return false;
}

struct source *source_open(const char *name)
{
    if (!names_a_dump(name))
        return source_of_cache(open_to_look(name), name);

    struct source *source = allocated(calloc(1, sizeof *source));
    source->dump = dump_reader_new(dump_file_open(name, &source->name), NULL);
    must_be_sound(&source->dump->in, source->name);
    source->origin = source->dump->origin;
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
    if (source->dump) {
        fclose(source->dump->in.file);
        dump_reader_free(source->dump);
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

static bool next_in_dump(struct source *source, struct dump_bytes *key, struct larder_item *item)
{
    uint64_t taken_ms = source->origin.taken_ms;
    struct dump_item stored;

    while (dump_read_item(source->dump, &stored)) {
        if (dump_skip_members(source->dump) == DUMP_VOID)
            continue;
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
    must_be_sound(&source->dump->in, source->name);
    return false;
}

bool source_next(struct source *source, struct dump_bytes *key, struct larder_item *item)
{
    return source->cache ? next_in_cache(source, key, item) : next_in_dump(source, key, item);
}
