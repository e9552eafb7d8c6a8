/*
 * Time, in microseconds since the machine booted: the same in every container, running through a
 * suspend, and unmoved by setting the date. A deadline of 0 is never.
 */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#define MILLISECOND UINT64_C(1000)
#define SECOND UINT64_C(1000000)

uint64_t clock_now(void);

/* So many milliseconds after a time. One too far to count is put 290,000 years off. */
uint64_t clock_after(uint64_t start, uint64_t ms);

/* The deadline ttl_ms from now, or never for 0. */
uint64_t clock_deadline(uint64_t ttl_ms);

/* The milliseconds left, rounded up and at least 1. 0 for never. */
uint64_t clock_left_ms(uint64_t deadline);

static inline bool due(uint64_t deadline, uint64_t now)
{
    return deadline && deadline <= now;
}

/* due() as of now. It reads only a cheap, coarse clock while the deadline is far off. */
bool clock_passed(uint64_t deadline);

/* Ties the coarse clock to ours. It stops in a suspend, so call this whenever the date moves. */
void clock_calibrate(void);

/* Learns the time namespace's offset. Call it before any of the above, and after a fork. */
void clock_start(void);

/* Is this process in a time namespace that moves CLOCK_BOOTTIME? */
bool clock_is_shifted(void);

/* See larder_before_sleeping(). */
void clock_before_sleeping(void (*hook)(void));

/* Sleeps, without being a point where the thread can be cancelled. */
void clock_sleep(uint64_t microseconds);

/* Gives way to others: at first for a turn of the scheduler, then for up to 2 ms, at random. */
void clock_back_off(unsigned round);

/* Waiting for as long as others make progress. Starts zeroed. */
struct patience {
    uint64_t progress, looked, stalled;
    unsigned round;
};

/* Backs off, or returns false once progress has had one value for LARDER_BUSY_MS. */
bool patience_wait(struct patience *patience, uint64_t progress);

#endif
