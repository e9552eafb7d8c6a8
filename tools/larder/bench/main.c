/*
 * Times bigkeys, dump and restore as an operator runs them, on items of 100 bytes.
 * Usage: larder-tool-bench TOOL SCRATCH_FILE ITEMS...
 */
#include <bsd/stdlib.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <larder.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/clock.h"

enum { VALUE_BYTES = 100, ROOM_PER_ITEM = 180, PREFIXES = 50, TARGET_PER_SECOND = 2000000 };

/* Anonymous, so that it cannot be left behind. */
static struct larder *new_cache(uint64_t items)
{
    struct larder_options options = {.size = items * ROOM_PER_ITEM + LARDER_SIZE_DEFAULT};
    struct larder *cache;

    if (larder_open(NULL, &options, &cache) != LARDER_OK)
        errx(1, "%s", larder_last_error());
    return cache;
}

static void fill(struct larder *cache, uint64_t items)
{
    char key[32], value[VALUE_BYTES];

    arc4random_buf(value, sizeof value);
    for (uint64_t i = 0; i < items; i++) {
        int length = snprintf(key, sizeof key, "app%02" PRIu64 ":%014" PRIu64, i % PREFIXES, i);

        if (larder_set(cache, key, (size_t)length, value, sizeof value, i % 2 * 3600000))
            errx(1, "%s", larder_last_error());
    }
}

static void must_hold(struct larder *cache, uint64_t items)
{
    struct larder_stats stats = {0};

    if (larder_stats(cache, &stats) != LARDER_OK || stats.items != items)
        errx(1, "the cache holds %" PRIu64 " items, not %" PRIu64, stats.items, items);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void measure(char *const argv[], int in, int out, uint64_t items)
{
    posix_spawn_file_actions_t actions;
    uint64_t start_ms = clock_ms(CLOCK_MONOTONIC);
    struct rusage usage;
    int status;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    if (posix_spawn(&pid, argv[0], &actions, NULL, argv, environ) != 0 ||
        wait4(pid, &status, 0, &usage) < 0 || status != 0)
        errx(1, "%s %s failed", argv[0], argv[1]);
    posix_spawn_file_actions_destroy(&actions);

    double rate = (double)items * 1000 / (double)(clock_ms(CLOCK_MONOTONIC) - start_ms);
    double cpu = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    printf("%-8s %10" PRIu64 " %11.2f %13.0f  %s\n", argv[1], items, rate / 1e6,
           cpu * 1e9 / (double)items, rate >= TARGET_PER_SECOND ? "met" : "MISSED");
    fflush(stdout);
}

static void run(char *tool, char *path, uint64_t items)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    char name[32];

    snprintf(name, sizeof name, "pid:%d", getpid());

    struct larder *cache = new_cache(items);
    fill(cache, items);
    must_hold(cache, items);
    measure((char *[]){tool, "bigkeys", name, NULL}, null, null, items);
    measure((char *[]){tool, "dump", name, path, NULL}, null, null, items);
    larder_close(cache);

    int dump = open(path, O_RDONLY | O_CLOEXEC);
    unlink(path);
    cache = new_cache(items);
    measure((char *[]){tool, "restore", name, "-", NULL}, dump, null, items);
    must_hold(cache, items);
    larder_close(cache);
    close(dump);
    close(null);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "the usage is larder-tool-bench TOOL SCRATCH_FILE ITEMS...");
    printf("\nThe tool, on %d-byte values. The time of a dump includes syncing it to disk.\n"
           "%-8s %10s %11s %13s  TARGET %d M/s\n",
           VALUE_BYTES, "COMMAND", "ITEMS", "M ITEMS/s", "CPU ns/ITEM",
           TARGET_PER_SECOND / 1000000);
    for (int i = 3; i < argc; i++) {
        const char *problem;
        long long items = strtonum(argv[i], 1, INT32_MAX, &problem);

        if (problem)
            errx(2, "the number of items '%s' is %s", argv[i], problem);
        run(argv[1], argv[2], (uint64_t)items);
    }
    return 0;
}
