#include <stdlib.h>
#include <unistd.h>

#include "cli/open.h"
#include "cli/units.h"
#include "inspect/caches.h"

static bool in_group(gid_t gid)
{
    int count = getgroups(0, NULL);
    gid_t *groups = allocated(calloc(count + 1, sizeof *groups));
    bool found = gid == getegid();

    for (int left = getgroups(count, groups); left > 0 && !found; left--)
        found = groups[left - 1] == gid;
    free(groups);
    return found;
}

/*
 * Keeps the old file's owner and mode, so that the workers can still open the cache. This is safe
 * even if another user planted the old file: nobody stores into that user's cache without naming
 * them as its owner.
 */
static void keep_access(const char *name, struct larder_options *options, struct label *owner)
{
    struct larder *old = NULL;
    struct stat file;

    if (options->owner || !cache_file(name, &file) || !S_ISREG(file.st_mode))
        return;
    if (geteuid() != 0 && (file.st_uid != geteuid() || !in_group(file.st_gid)))
        return;
    *owner = label("%u:%u", file.st_uid, file.st_gid);
    options->owner = owner->text;

    /* If the old file is not a cache, its access for others may be an accident of some umask. */
    if (!options->mode && (try_to_look(name, &old) == LARDER_OK || !(file.st_mode & S_IRWXO)))
        options->mode = file.st_mode & 0777;
    larder_close(old);
}

static enum exit_status run(const struct args *args)
{
    const char *name = args->operands[0];
    struct larder_options options = creation_options(args, (struct larder_options){0});
    struct larder *cache;
    struct label owner;

    options.creation = args_text(args, "replace") ? LARDER_CREATE_REPLACE : LARDER_CREATE_NEW;
    if (options.creation == LARDER_CREATE_REPLACE)
        keep_access(name, &options, &owner);

    enum larder_status status = larder_open(name, &options, &cache);
    if (status == LARDER_EXISTS)
        fail("the cache '%s' exists already; 'larder config' changes it, and --replace puts an "
             "empty one in its place",
             name);
    must(status);
    larder_close(cache);
    return EXIT_DONE;
}

const struct command create_command = {
    .name = "create",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Make a cache.",
    .details = "All its memory is reserved at once. The default size is 32M, and the default\n"
               "policy is adaptive. Every unit of size is a power of 1,024.\n"
               "A replacement keeps every setting of the old cache that is not given: size,\n"
               "policy, events, compression and disk and, without --owner, the owner, group and\n"
               "mode.\n"
               "With --disk, strings that would be evicted go to that file, and come back when\n"
               "they are read. All its space is set aside at once, on a local disk. A file that\n"
               "exists is reused only if it is the disk tier of a cache that is gone.",
    .flags = {CREATION_FLAGS,
              {"replace", NULL, "Replace any cache of that name. Workers switch over."}},
    .examples = {"larder create pages --size 32M",
                 "larder create sessions --size 8M --policy volatile-lru --mode 0660",
                 "larder create fragments --size 8M --disk fragments.tier --disk-size 64M",
                 "larder create pages --size 16M --replace",
                 "larder create pages --replace --events off --compress-above 1K"},
    .run = run,
};
