#include "arena/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "arena/layout.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

#define MIB (UINT64_C(1) << 20)
#define HUGE_PAGES_MS 8000

/* New in Linux 6.1, whose headers the build need not have. An older kernel refuses it. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

struct cgroup_version {
    const char *controller; /* What precedes our path in /proc/self/cgroup. */
    const char *mount, *limit, *usage;
    /* The part of the usage that the kernel frees before it kills: cached files and slab. */
    uint64_t (*reclaimable)(const char *folder);
};

/*
 * 0 if there is no such number, as in a limit of "max". Not inlined, so that the stack holds only
 * one path buffer at a time.
 */
__attribute__((noinline)) static uint64_t cgroup_number(const char *folder, const char *file,
                                                        const char *marker)
{
    char path[PATH_MAX + 32];

    snprintf(path, sizeof path, "%s/%s", folder, file);
    return text_number(path, marker);
}

static uint64_t machine_bytes(const char *marker)
{
    return text_number("/proc/meminfo", marker) * 1024;
}

/*
 * Version 1 gives only the total of a cgroup's kernel memory. Whatever of that exceeds the whole
 * machine's unreclaimable kernel memory must be reclaimable slab.
 */
static uint64_t reclaimable_v1(const char *folder)
{
    uint64_t kernel = cgroup_number(folder, "memory.kmem.usage_in_bytes", "\n");
    uint64_t fixed = machine_bytes("\nSUnreclaim:") + machine_bytes("\nKernelStack:") +
                     machine_bytes("\nPageTables:") + machine_bytes("\nPercpu:");
    uint64_t slab = machine_bytes("\nSReclaimable:");

    return cgroup_number(folder, "memory.stat", "\ntotal_active_file ") +
           cgroup_number(folder, "memory.stat", "\ntotal_inactive_file ") +
           MIN(kernel - MIN(fixed, kernel), slab);
}

static uint64_t reclaimable_v2(const char *folder)
{
    return cgroup_number(folder, "memory.stat", "\nactive_file ") +
           cgroup_number(folder, "memory.stat", "\ninactive_file ") +
           cgroup_number(folder, "memory.stat", "\nslab_reclaimable ");
}

static const struct cgroup_version versions[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     reclaimable_v1},
    {"\n0::", "/sys/fs/cgroup", "memory.max", "memory.current", reclaimable_v2},
};

static enum larder_status check_cgroup(const struct cgroup_version *version, const char *folder,
                                       uint64_t more)
{
    uint64_t limit = cgroup_number(folder, version->limit, "\n");

    if (!limit || limit > INT64_MAX / 2)
        return LARDER_OK;

    uint64_t usage = cgroup_number(folder, version->usage, "\n");
    uint64_t reclaimable = version->reclaimable(folder);
    uint64_t used = usage - MIN(reclaimable, usage), spare = limit - MIN(used, limit);
    /* Page tables need a little too. */
    if (more + more / 128 + MIB <= spare)
        return LARDER_OK;
    return fail(LARDER_NO_MEMORY,
                "the cache needs %s, but the cgroup's memory limit of %s leaves %s; choose a "
                "smaller size, or raise the limit (%s/%s)",
                SIZE_TEXT(more), SIZE_TEXT(limit), SIZE_TEXT(spare), folder, version->limit);
}

/* Checks our cgroup and its ancestors. A container sees only some of their folders. */
static enum larder_status check_cgroups(const struct cgroup_version *version, uint64_t more)
{
    char folder[PATH_MAX];
    char *below = stpcpy(folder, version->mount);

    if (!text_find("/proc/self/cgroup", version->controller, below,
                   sizeof folder - strlen(version->mount)))
        return LARDER_OK;
    for (;;) {
        enum larder_status status = check_cgroup(version, folder, more);
        char *slash = strrchr(below, '/');

        if (status != LARDER_OK || !slash)
            return status;
        *slash = '\0';
    }
}

static enum larder_status check_machine(uint64_t more)
{
    uint64_t available = machine_bytes("\nMemAvailable:");
    uint64_t spare = available + machine_bytes("\nSwapFree:");

    if (!available || more <= spare)
        return LARDER_OK;
    return fail(LARDER_NO_MEMORY,
                "the cache needs %s, but the machine has %s of memory available; choose a smaller "
                "size",
                SIZE_TEXT(more), SIZE_TEXT(spare));
}

enum larder_status memory_check(int fd, const char *path, uint64_t more, uint64_t end)
{
    struct statfs system;
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) || fstatfs(fd, &system))
        return fail_errno("cannot find how much space there is for %s: %m", path);
    if (end > limit.rlim_cur)
        return fail(LARDER_NO_MEMORY,
                    "%s needs %s, but this process may make no file over %s; raise `ulimit -f`",
                    path, SIZE_TEXT(end), SIZE_TEXT(limit.rlim_cur));

    uint64_t spare = system.f_bavail * (uint64_t)system.f_bsize;
    if (system.f_blocks && more > spare)
        return fail(LARDER_NO_MEMORY,
                    "%s needs %s%s, but its file system has %s free of %s; choose a smaller size, "
                    "or enlarge it (for /dev/shm in Docker, with --shm-size)",
                    path, SIZE_TEXT(more), more < end ? " more" : "", SIZE_TEXT(spare),
                    SIZE_TEXT(system.f_blocks * (uint64_t)system.f_bsize));
    if (system.f_type != TMPFS_MAGIC)
        return LARDER_OK;

    enum larder_status status = LARDER_OK;
    for (size_t i = 0; status == LARDER_OK && i < sizeof versions / sizeof *versions; i++)
        status = check_cgroups(&versions[i], more);
    return status == LARDER_OK ? check_machine(more) : status;
}

unsigned char *memory_addresses(uint64_t bytes)
{
    unsigned char *start =
        mmap(NULL, bytes + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED)
        return NULL;

    uint64_t before = -(uintptr_t)start % HUGE_PAGE;
    if (before)
        munmap(start, before);
    munmap(start + before + bytes, HUGE_PAGE - before);
    return start + before;
}

bool memory_has_addresses(uint64_t size)
{
    uint64_t bytes = size + layout_hole_max(size);
    unsigned char *start = memory_addresses(roundup(bytes, HUGE_PAGE));

    return start && munmap(start, roundup(bytes, HUGE_PAGE)) == 0;
}

/*
 * With small pages, TLB misses dominate random access. Linux 6.1 and later collapse a range of
 * tmpfs into a huge page on request, unless the administrator denies it, and do so fastest while
 * only one page of the range is allocated. This stops at the first refusal. It also has a time
 * limit, since each huge page must be zeroed and a server's start cannot wait long.
 */
static void reserve_huge_pages(int fd, uint64_t offset, uint64_t end)
{
    unsigned char *window = memory_addresses(HUGE_PAGE);
    uint64_t give_up = clock_deadline(MIN(100 + 2 * (end - offset) / MIB, HUGE_PAGES_MS));

    if (!window)
        return;
    for (uint64_t at = roundup(offset, HUGE_PAGE); at + HUGE_PAGE <= end; at += HUGE_PAGE)
        if (clock_now() > give_up || fallocate(fd, 0, (off_t)(at + HUGE_PAGE - 1), 1) ||
            mmap(window, HUGE_PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd, (off_t)at) ==
                MAP_FAILED ||
            (madvise(window, HUGE_PAGE, MADV_COLLAPSE) && errno != EAGAIN))
            break;
    munmap(window, HUGE_PAGE);
}

enum larder_status memory_reserve(int fd, const char *path, uint64_t offset, uint64_t bytes)
{
    struct statfs system;

    if (bytes >= HUGE_PAGE && fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC)
        reserve_huge_pages(fd, offset, offset + bytes);
    /*
     * A signal rolls back the fallocate() that it interrupts, so one long call might never finish.
     */
    for (uint64_t done = 0; done < bytes;) {
        uint64_t step = MIN(bytes - done, 2 * MIB);

        if (fallocate(fd, 0, (off_t)(offset + done), (off_t)step) == 0)
            done += step;
        else if (errno == EOPNOTSUPP)
            return fail(LARDER_SYSTEM,
                        "the file system of %s cannot reserve space, so a write could crash when "
                        "it is full; put the cache on tmpfs, ext4 or XFS (LARDER_DIR names its "
                        "folder)",
                        path);
        else if (errno != EINTR)
            return fail_errno("cannot reserve %s for %s, only %s: %m; choose a smaller size, or "
                              "make room",
                              SIZE_TEXT(bytes), path, SIZE_TEXT(done));
    }
    return LARDER_OK;
}

/* Writes only over bytes that are not zero, so it neither fills holes nor lengthens the file. */
static void write_zeros(int fd, uint64_t offset, uint64_t end)
{
    static const unsigned char zeros[4096];
    unsigned char page[sizeof zeros];

    for (ssize_t got; offset < end; offset += (uint64_t)got) {
        got = pread(fd, page, MIN(sizeof page, end - offset), (off_t)offset);
        if (got > 0 && memcmp(page, zeros, (size_t)got) != 0)
            got = pwrite(fd, zeros, (size_t)got, (off_t)offset);
        if (got <= 0)
            return;
    }
}

/* gVisor cannot punch holes. Truncating would free the pages, but give a late reader SIGBUS. */
void memory_release(int fd, uint64_t offset, uint64_t bytes)
{
    if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)bytes))
        write_zeros(fd, offset, offset + bytes);
}
