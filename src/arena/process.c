#include "arena/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"

/* The top bit of a domain or a digest says that the rest was read from the kernel. */
#define DOMAIN_KNOWN (UINT32_C(1) << (DOMAIN_BITS - 1))
#define START_KNOWN (UINT32_C(1) << (START_BITS - 1))

#define FORKED_WITHOUT_EXEC 0x40 /* The kernel's PF_FORKNOEXEC. */

/* The kernel numbers namespaces densely, so those that exist at once differ in the low bits. */
uint32_t process_domain(void)
{
    struct stat namespace;

    if (stat("/proc/self/ns/pid", &namespace))
        return 0;
    return DOMAIN_KNOWN | (uint32_t)(namespace.st_ino % DOMAIN_KNOWN);
}

static uint32_t random_under(uint32_t bound)
{
    uint32_t number;

    random_fill(&number, sizeof number);
    return 1 + number % (bound - 1);
}

uint32_t process_invent_domain(void)
{
    return random_under(DOMAIN_KNOWN);
}

struct facts {
    bool forked;    /* It still runs the program that it was forked from. */
    bool ended;     /* It is a zombie, and none of its threads still runs. */
    uint32_t start; /* A digest, or 0. */
};

/*
 * Finds a field of /proc/PID/stat by its number in proc(5). It counts from the last ')', since the
 * command name may hold any character.
 */
static const char *stat_field(const char *text, unsigned number)
{
    const char *at = strrchr(text, ')');

    for (unsigned field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : NULL;
}

static struct facts facts_in(const char *path)
{
    char text[1024];
    const char *state = stat_field(text_read(path, text, sizeof text), 3);
    const char *flags = stat_field(text, 9);
    const char *threads = stat_field(text, 20), *start = stat_field(text, 22);

    if (!state || !flags || !threads || !start)
        return (struct facts){0};
    /* A time namespace shifts the start times that its processes are shown. */
    return (struct facts){
        .forked = strtoul(flags, NULL, 10) & FORKED_WITHOUT_EXEC,
        .ended = *state == 'Z' && strtol(threads, NULL, 10) == 1,
        .start = clock_is_shifted() ? 0 : START_KNOWN | strtoull(start, NULL, 10) % START_KNOWN};
}

uint32_t process_start(void)
{
    uint32_t start = facts_in("/proc/self/stat").start;

    return start ? start : random_under(START_KNOWN);
}

/* Does /proc use our PID namespace? An outer namespace's /proc lists several ids for us. */
static bool proc_shows_our_ids(void)
{
    char text[4096];
    const char *ids = text_after(text_read("/proc/self/status", text, sizeof text), "NSpid:\t");

    return ids && ids[strspn(ids, "0123456789")] == '\n';
}

static struct facts facts_of(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    return facts_in(path);
}

pid_t process_master(uint32_t *start)
{
    pid_t parent = getppid();

    if (!parent || !facts_in("/proc/self/stat").forked)
        return 0;
    /*
     * Compare command names, since a daemon's adoptive parent runs another program and is no
     * master.
     */
    char ours[32], theirs[32], path[32];
    snprintf(path, sizeof path, "/proc/%d/comm", parent);
    if (strcmp(text_read("/proc/self/comm", ours, sizeof ours),
               text_read(path, theirs, sizeof theirs)) != 0)
        return 0;
    *start = proc_shows_our_ids() ? facts_of(parent).start : 0;
    return parent;
}

bool process_ended(pid_t pid, uint32_t start)
{
    DEFER_CANCELLATION();

    if (kill(pid, 0) && errno == ESRCH)
        return true;

    struct facts facts = facts_of(pid);
    return (facts.ended || (facts.start & start & START_KNOWN && facts.start != start)) &&
           proc_shows_our_ids();
}
