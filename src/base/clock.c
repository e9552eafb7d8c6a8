#include "base/clock.h"

#include <larder.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <urcu/uatomic.h>

#include "base/random.h"
#include "base/text.h"

#define FARTHEST ((uint64_t)INT64_MAX)

/* What this process's time namespace adds to CLOCK_BOOTTIME. */
static uint64_t namespace_offset;

/* The coarse clock plus this is always later than clock_now(). */
static uint64_t coarse_lead;

static uint64_t booted; /* Boot time in seconds since 1970, as last calibrated. */

static void (*before_sleeping)(void);

static uint64_t read_clock(clockid_t id)
{
    struct timespec now;

    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec / 1000;
}

uint64_t clock_now(void)
{
    return read_clock(CLOCK_BOOTTIME) - uatomic_read(&namespace_offset);
}

uint64_t clock_date_ns(void)
{
    struct timespec date;

    clock_gettime(CLOCK_REALTIME, &date);
    return (uint64_t)date.tv_sec * SECOND * 1000 + (uint64_t)date.tv_nsec;
}

uint64_t clock_after(uint64_t start, uint64_t ms)
{
    return ms < (FARTHEST - start) / MILLISECOND ? start + ms * MILLISECOND : FARTHEST;
}

uint64_t clock_deadline(uint64_t ttl_ms)
{
    uint64_t deadline = ttl_ms ? clock_after(clock_now(), ttl_ms) : 0;

    return ttl_ms < SECOND / MILLISECOND ? deadline : deadline - deadline % DEADLINE_GRAIN;
}

uint64_t clock_left_ms(uint64_t deadline)
{
    if (!deadline)
        return 0;
    uint64_t now = clock_now();
    return deadline > now ? (deadline - now - 1) / MILLISECOND + 1 : 1;
}

bool clock_passed(uint64_t deadline)
{
    if (!deadline || deadline > read_clock(CLOCK_MONOTONIC_COARSE) + uatomic_read(&coarse_lead))
        return false;
    return deadline <= clock_now();
}

bool clock_is_shifted(void)
{
    return uatomic_read(&namespace_offset);
}

/* After unshare(), the file describes the namespace of this process's children, not its own. */
static void read_namespace_offset(void)
{
    char text[128], *nanoseconds;
    struct stat own, childrens;
    const char *offset =
        text_after(text_read("/proc/self/timens_offsets", text, sizeof text), "boottime");

    if (!offset || stat("/proc/self/ns/time", &own) ||
        stat("/proc/self/ns/time_for_children", &childrens) || own.st_ino != childrens.st_ino)
        return;

    uint64_t seconds = (uint64_t)strtoll(offset, &nanoseconds, 10);
    uatomic_set(&namespace_offset, seconds * SECOND + strtoull(nanoseconds, NULL, 10) / 1000);
}

static uint64_t date_at_boot(void)
{
    return (uint64_t)time(NULL) - clock_now() / SECOND;
}

void clock_calibrate(void)
{
    /* The boot time has moved: the date was set, or this process entered another time namespace. */
    if (date_at_boot() - uatomic_read(&booted) + 1 > 2) {
        read_namespace_offset();
        uatomic_set(&booted, date_at_boot());
    }

    /* Read the coarse clock first, so that a delay in between can only lengthen the lead. */
    uint64_t coarse = read_clock(CLOCK_MONOTONIC_COARSE);
    uatomic_set(&coarse_lead, clock_now() - coarse + 2 * SECOND);
}

void clock_start(void)
{
    read_namespace_offset();
    booted = date_at_boot();
    clock_calibrate();
}

void clock_before_sleeping(void (*hook)(void))
{
    uatomic_set(&before_sleeping, hook);
}

static struct timespec timespec_of(uint64_t microseconds)
{
    return (struct timespec){(time_t)(microseconds / SECOND), (long)(microseconds % SECOND * 1000)};
}

void clock_announce_sleep(void)
{
    void (*hook)(void) = uatomic_read(&before_sleeping);

    if (hook)
        hook();
}

void clock_sleep(uint64_t microseconds)
{
    struct timespec span = timespec_of(microseconds);

    clock_announce_sleep();
    syscall(SYS_nanosleep, &span, NULL);
}

void clock_sleep_on(const uint32_t *futex, uint32_t seen, uint32_t classes, uint64_t microseconds)
{
    struct timespec until = timespec_of(read_clock(CLOCK_MONOTONIC) + microseconds);

    clock_announce_sleep();
    syscall(SYS_futex, futex, FUTEX_WAIT_BITSET, seen, &until, NULL, classes);
}

void clock_wake(const uint32_t *futex, uint32_t classes)
{
    syscall(SYS_futex, futex, FUTEX_WAKE_BITSET, INT32_MAX, NULL, NULL, classes);
}

void clock_back_off(unsigned round)
{
    if (round < 2)
        sched_yield();
    else
        clock_sleep(1 + random_below(8U << MIN(round, 8)));
}

bool patience_wait(struct patience *patience, uint64_t progress)
{
    uint64_t now = clock_now();

    /* Cap each gap: a long one means that we were frozen too, perhaps with those we wait for. */
    if (patience->round && progress == patience->progress)
        patience->stalled += MIN(now - patience->looked, 100 * MILLISECOND);
    else
        patience->stalled = 0;
    patience->progress = progress;
    patience->looked = now;
    if (patience->stalled >= LARDER_BUSY_MS * MILLISECOND)
        return false;
    clock_back_off(patience->round++);
    return true;
}
