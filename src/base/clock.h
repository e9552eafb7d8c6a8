/*
 * Time, in microseconds since the machine booted: the same in every container, running through a
 * suspend, and unmoved by setting the date. A deadline of 0 means never.
 */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#define MILLISECOND UINT64_C(1000)
#define SECOND UINT64_C(1000000)

uint64_t clock_now(void);

/* Nanoseconds since 1970. This one does follow the date. */
uint64_t clock_date_ns(void);

/* The time `ms` milliseconds after `start`. On overflow, a time 290,000 years away. */
uint64_t clock_after(uint64_t start, uint64_t ms);

/* A deadline that is a multiple of this takes less space in a record. */
#define DEADLINE_GRAIN 256

/*
 * The deadline ttl_ms from now, or 0 (never) if ttl_ms is 0. One that is a second or more away is
 * rounded down to the grain.
 */
uint64_t clock_deadline(uint64_t ttl_ms);

/* The milliseconds left, rounded up and at least 1. Returns 0 if there is no deadline. */
uint64_t clock_left_ms(uint64_t deadline);

static inline bool due(uint64_t deadline, uint64_t now)
{
    return deadline && deadline <= now;
}

/* due() as of now. It reads only a cheap, coarse clock while the deadline is far off. */
bool clock_passed(uint64_t deadline);

/*
 * Measures the coarse clock's offset from ours. The coarse clock stops during a suspend, so call
 * this whenever time() has changed.
 */
void clock_calibrate(void);

/* Learns the time namespace's offset. Call it before any of the above, and after a fork. */
void clock_start(void);

/* Is this process in a time namespace that moves CLOCK_BOOTTIME? */
bool clock_is_shifted(void);

/* See larder_before_sleeping(). */
void clock_before_sleeping(void (*hook)(void));

/* Runs that hook, before a system call that may block. */
void clock_announce_sleep(void);

/* Sleeps, without being a point where the thread can be cancelled. */
void clock_sleep(uint64_t microseconds);

/*
 * The same on a futex, unless it no longer has the value `seen`. A signal ends the sleep, and so
 * does clock_wake() with any of these classes.
 */
void clock_sleep_on(const uint32_t *futex, uint32_t seen, uint32_t classes, uint64_t microseconds);
void clock_wake(const uint32_t *futex, uint32_t classes);

/* Backs off: the first rounds yield the CPU, and later ones sleep at random for up to 2 ms. */
void clock_back_off(unsigned round);

/* The state of a wait that lasts for as long as other processes make progress. Starts zeroed. */
struct patience {
    uint64_t progress, looked, stalled;
    unsigned round;
};

/* Backs off once. Returns false instead if `progress` has not changed for LARDER_BUSY_MS. */
bool patience_wait(struct patience *patience, uint64_t progress);

#endif
