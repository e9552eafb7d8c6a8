#include "rig/stage.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig/residents.h"
#include "support/workers.h"

#define NOTICE_MAX 512

static struct larder *begin(uint64_t seed, const struct larder_options *options)
{
    struct larder *cache;

    world_begin(seed << 32);
    unlink(cache_path("test"));
    OK(larder_open("test", options, &cache));
    residents_start(cache, 0);
    return cache;
}

struct larder *stage_begin(uint64_t seed, const char *policy)
{
    return begin(seed, &(struct larder_options){STAGE_OPTIONS, .policy = policy});
}

struct larder *stage_begin_without_events(uint64_t seed, const char *policy)
{
    struct larder_options options = {STAGE_OPTIONS, .policy = policy};

    options.events_size = 0;
    return begin(seed, &options);
}

struct larder *stage_begin_with_disk(uint64_t seed, const char *policy)
{
    unlink(disk_path("moved"));
    return begin(seed, &(struct larder_options){STAGE_OPTIONS, .policy = policy,
                                                .disk = disk_path("tier"), .disk_size = MIB});
}

void stage_crowd_bucket(struct larder *cache)
{
    for (char key[] = COLLIDING "0"; key[2] < '7'; key[2]++)
        OK(larder_set(cache, S(key), S(key), 0));
}

static char *notice;

/* Check ends a failed test with _exit() or a signal, so another process prints the notice. */
static void start_witness(void)
{
    int life[2];

    notice = shared_memory(NOTICE_MAX);
    REQUIRE(pipe(life) == 0);

    pid_t witness = fork();
    REQUIRE(witness >= 0);
    if (witness > 0) {
        setpgid(witness, witness);
        close(life[0]);
        return;
    }
    close(life[1]);
    if (read(life[0], &(char){0}, 1) == 0 && notice[0])
        dprintf(STDERR_FILENO, "failed: %s\n", notice);
    _exit(EXIT_SUCCESS);
}

void stage_announce(const char *format, ...)
{
    va_list args;

    if (!notice)
        start_witness();
    va_start(args, format);
    vsnprintf(notice, NOTICE_MAX, format, args);
    va_end(args);
}

void stage_end(void)
{
    if (notice)
        notice[0] = '\0';
}

uint64_t stage_setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);

    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}
