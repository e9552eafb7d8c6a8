#include <bsd/sys/time.h>
#include <sys/stat.h>

#include "cli/open.h"

static enum exit_status run(const struct args *args)
{
    struct larder_disk disk = {0};
    struct stat before, after;
    struct larder *cache;

    if (try_to_look(args->operands[0], &cache) == LARDER_OK)
        larder_disk_info(cache, &disk);
    larder_close(cache);

    bool had_file = disk.size && lstat(disk.path, &before) == 0;
    must_reach(args->operands[0], larder_remove(args->operands[0]));
    /* A worker may have made a new file already. */
    if (had_file && lstat(disk.path, &after) == 0 && after.st_ino == before.st_ino &&
        timespeccmp(&after.st_ctim, &before.st_ctim, ==))
        notice("%s is left, since it is no longer this cache's disk tier; if it is a damaged one, "
               "delete it",
               disk.path);
    return EXIT_DONE;
}

const struct command rm_command = {
    .name = "rm",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Remove a cache, and give its memory back.",
    .details = "It works on a damaged cache too. Running workers go on with a new, empty cache\n"
               "if their settings create one. The file of its disk tier is removed too, unless\n"
               "another file has taken its place, or the damage hides which it is.",
    .examples = {"larder rm pages"},
    .run = run,
};
