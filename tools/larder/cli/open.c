#include "cli/open.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/units.h"
#include "inspect/caches.h"

void fail_for_no_cache(const char *name, const char *maker)
{
    StringList *names = cache_names();
    char others[2048] = "";
    FILE *out = allocated(fmemopen(others, sizeof others, "w"));
    for (size_t i = 0; i < names->sl_cur; i++)
        fprintf(out, "%s%s", i ? ", " : "", names->sl_str[i]);
    fclose(out);
    sl_free(names, true);

    if (*others)
        fail("there is no cache '%s', and %s makes one; the caches are: %s", name, maker, others);
    fail("there is no cache '%s', nor any in %s; %s makes one, and LARDER_DIR names another folder",
         name, larder_folder(), maker);
}

void must_reach(const char *name, enum larder_status status)
{
    if (status == LARDER_NO_CACHE)
        fail_for_no_cache(name, "'larder create'");
    must(status);
}

enum larder_status try_to_look(const char *name, struct larder **cache)
{
    struct larder_options options = {
        .read_only = true, .owner = "*", .flags = LARDER_OPEN_SNAPSHOT};

    return larder_open(name, &options, cache);
}

struct larder *open_as(const char *name, const struct larder_options *options, const char *maker)
{
    struct larder *cache;
    struct stat file;

    enum larder_status status = larder_open(name, options, &cache);
    if (status == LARDER_DENIED && !options->owner && cache_file(name, &file) &&
        S_ISREG(file.st_mode) && file.st_uid != 0 && file.st_uid != geteuid())
        fail(
            "'%1$s' belongs to %2$s, who can read and change all of it; if you trust them and have "
            "permission, add --owner %2$s",
            name, user_label(file.st_uid).text);
    if (status == LARDER_NO_CACHE)
        fail_for_no_cache(name, maker);
    must(status);
    return cache;
}

struct larder *open_existing(const char *name, const char *owner, bool read_only)
{
    struct larder_options options = {.creation = LARDER_CREATE_NEVER,
                                     .owner = owner,
                                     .read_only = read_only,
                                     .flags = read_only ? LARDER_OPEN_SNAPSHOT : 0};

    return open_as(name, &options, "'larder create'");
}

struct larder *open_to_look(const char *name)
{
    return open_existing(name, "*", true);
}

struct larder *open_to_manage(const char *name)
{
    return open_existing(name, "*", false);
}

struct larder *open_to_read(const struct args *args)
{
    return open_existing(args->operands[0], args_text(args, "owner"), true);
}

struct larder *open_to_store(const struct args *args)
{
    return open_existing(args->operands[0], args_text(args, "owner"), false);
}

struct larder_options disk_options(const struct args *args, struct larder_options options)
{
    options.disk_size = args_number(args, "disk-size", parse_size_or_off, options.disk_size);
    if (args_text(args, "disk"))
        options.disk = args_text(args, "disk");
    return options;
}

struct larder_options creation_options(const struct args *args, struct larder_options options)
{
    options.size = args_number(args, "size", parse_ceiling, options.size);
    options.events_size = args_number(args, "events", parse_size_or_off, options.events_size);
    options.compress_above =
        args_number(args, "compress-above", parse_size_or_off, options.compress_above);
    options.mode = (uint32_t)args_number(args, "mode", parse_mode, options.mode);
    options.owner = args_text(args, "owner");
    if (args_text(args, "policy"))
        options.policy = args_text(args, "policy");
    return disk_options(args, options);
}

struct larder_info info_of(struct larder *cache)
{
    struct larder_info info = {0};

    must(larder_info(cache, &info));
    return info;
}

struct larder_stats stats_of(struct larder *cache)
{
    struct larder_stats stats = {0};

    must(larder_stats(cache, &stats));
    return stats;
}

struct larder_disk disk_of(struct larder *cache)
{
    struct larder_disk disk = {0};

    must(larder_disk_info(cache, &disk));
    return disk;
}
