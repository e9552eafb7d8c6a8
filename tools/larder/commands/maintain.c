#include <signal.h>
#include <time.h>

#include "cli/open.h"
#include "inspect/disk.h"

#define RETRY_MS 200

static volatile sig_atomic_t ending;

static void end(int signal)
{
    (void)signal;
    ending = true;
}

/* As open_to_manage(), but it may wait for the cache. Gives NULL if a signal comes first. */
static struct larder *open_to_maintain(const char *name, bool waits)
{
    const struct larder_options options = {.creation = LARDER_CREATE_NEVER, .owner = "*"};
    struct larder *cache;
    enum larder_status status;

    for (bool told = false;
         (status = larder_open(name, &options, &cache)) == LARDER_NO_CACHE && waits && !ending;
         told = true) {
        if (!told)
            notice("there is no cache '%s'; waiting for one", name);
        nanosleep(&(struct timespec){.tv_nsec = RETRY_MS * 1000000L}, NULL);
    }
    if (!ending)
        must_reach(name, status);
    return cache;
}

/* Returns once the cache has gone, or a signal has come. Stopped writers may yet resume. */
static void stand_by(struct larder *cache)
{
    struct larder_wait wait = {0};

    while (!ending) {
        enum larder_status status = larder_maintain(cache, 0, &wait);

        if (status == LARDER_NO_CACHE)
            return;
        if (status == LARDER_BUSY || !found(status))
            larder_sleep(cache, &wait, UINT64_MAX);
    }
}

static enum exit_status run(const struct args *args)
{
    const struct sigaction action = {.sa_handler = end};
    bool once = args_text(args, "once"), waits = args_text(args, "wait");

    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    for (; !ending; waits = true) {
        struct larder *cache = open_to_maintain(args->operands[0], waits);

        if (!cache)
            break;

        struct larder_disk disk = disk_of(cache);
        disk_tell_problem(&disk);
        while (once && !ending)
            ending = !found(larder_maintain(cache, 0, NULL));
        stand_by(cache);
        larder_close(cache);
    }
    return EXIT_DONE;
}

const struct command maintain_command = {
    .name = "maintain",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Spill and clean ahead, so that workers need not.",
    .details = "It runs until SIGINT or SIGTERM, and keeps a sixteenth of the memory free.\n"
               "Meanwhile no worker writes to the disk tier. If it ends, they take over again.\n"
               "If the cache is removed or replaced, it goes on with the next of that name.",
    .flags = {{"once", NULL, "Do what is due now, and exit."},
              {"wait", NULL, "If there is no such cache yet, wait for it."}},
    .examples = {"larder maintain pages --once"},
    .run = run,
};
