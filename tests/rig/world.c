#include "rig/world.h"

#include <err.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/clock.h"
#include "base/shared.h"
#include "policy/misses.h"
#include "rig/sleepers.h"

const char READING[] = "a read";

struct world world;

static void *locals_start;
static size_t locals_size;
static struct locals first_locals;

/* dl_iterate_phdr() reports the main program first, so this stops after one call. */
static int find_locals(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    locals_start = program->dlpi_tls_data;
    for (unsigned i = 0; i < program->dlpi_phnum; i++)
        if (program->dlpi_phdr[i].p_type == PT_TLS)
            locals_size = program->dlpi_phdr[i].p_memsz;
    return 1;
}

void locals_save(struct locals *locals)
{
    if (!locals_start)
        dl_iterate_phdr(find_locals, NULL);
    if (!locals_start || locals_size > sizeof *locals)
        errx(2, "the thread-local variables do not fit struct locals");
    memcpy(locals->bytes, locals_start, locals_size);
}

void locals_load(const struct locals *locals)
{
    memcpy(locals_start, locals->bytes, locals_size);
}

void world_begin(uint64_t seed)
{
    uint64_t *now = world.now;

    if (!now) {
        now = mmap(NULL, sizeof *now, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (now == MAP_FAILED)
            err(2, "mmap");
        locals_save(&first_locals);
    }
    locals_load(&first_locals);
    memset(recent_misses, 0, sizeof recent_misses);
    world = (struct world){.seed = seed, .now = now};
    *now = 1000 * SECOND;
}

static uint64_t next_number(void)
{
    world.seed++;
    return XXH3_64bits(&world.seed, sizeof world.seed);
}

uint64_t world_below(uint64_t bound)
{
    return next_number() % bound;
}

void fault_before_write(const char *point)
{
    if (world.before)
        world.before(point, (uintptr_t)__builtin_return_address(0) - (uintptr_t)READING);
}

void fault_before_read(void)
{
    if (world.before)
        world.before(READING, (uintptr_t)__builtin_return_address(0) - (uintptr_t)READING);
}

/* ---- What the library calls in place of the C library's functions: see rig.mk ---- */

int world_clock_gettime(clockid_t id, struct timespec *now);
time_t world_time(time_t *unused);
int world_sched_getcpu(void);
int world_sched_yield(void);
long world_syscall(long number, ...);

int world_clock_gettime(clockid_t id, struct timespec *now)
{
    (void)id;
    *now = (struct timespec){(time_t)(*world.now / SECOND), (long)(*world.now % SECOND * 1000)};
    return 0;
}

time_t world_time(time_t *unused)
{
    (void)unused;
    return (time_t)(*world.now / SECOND);
}

int world_sched_getcpu(void)
{
    return world.cpu;
}

static int pass(uint64_t microseconds)
{
    *world.now += microseconds;
    world.slept += microseconds;
    if (world.yield)
        world.yield();
    return 0;
}

int world_sched_yield(void)
{
    return pass(1);
}

static long rename_really(va_list args)
{
    int from_folder = va_arg(args, int);
    const char *from = va_arg(args, const char *);
    int to_folder = va_arg(args, int);
    const char *to = va_arg(args, const char *);

    return renameat2(from_folder, from, to_folder, to, va_arg(args, unsigned));
}

long world_syscall(long number, ...)
{
    va_list args;

    va_start(args, number);
    if (number == SYS_futex) {
        uint64_t span = sleepers_futex(args);

        va_end(args);
        return span ? pass(span) : 0;
    }
    if (number == SYS_renameat2) {
        long result = rename_really(args);

        va_end(args);
        return result;
    }

    void *first = va_arg(args, void *);
    size_t size = va_arg(args, size_t);
    va_end(args);

    if (number == SYS_nanosleep) {
        const struct timespec *span = first;

        return pass((uint64_t)span->tv_sec * SECOND + (uint64_t)span->tv_nsec / 1000);
    }
    if (number == SYS_membarrier)
        return 0; /* The rig has one thread. */
    if (number != SYS_getrandom)
        errx(2, "the rig has no stand-in for system call %ld", number);
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)first)[i] = (unsigned char)next_number();
    return (long)size;
}
