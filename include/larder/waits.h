/*
 * Waiting for a lease, a lock, an element or an event. Include <larder.h>, not this file.
 *
 * A waiter sleeps on a futex, and the write that it waits for wakes it. Writers make no system call
 * while nobody waits. A waiter holds nothing, so it may give up or die at any time, and waiters are
 * served in no particular order.
 *
 * Neither a death nor the removal of the cache wakes anyone. So a waiter also wakes by itself:
 * every 200 ms, and sooner at first if it waits for a holder.
 *
 * Each call that waits takes a timeout, which a signal does not cut short. Given a struct
 * larder_wait, it ignores the timeout and leaves the sleeping to the caller. Like any write, it may
 * still be held up by stopped writers or by writer priority.
 *
 *     struct larder_wait wait = {0};
 *     struct larder_lock_options options = {.wait = &wait};
 *
 *     while (larder_lock(cache, "report", 6, &options, &fence) == LARDER_EXISTS)
 *         larder_sleep(cache, &wait, UINT64_MAX);
 *
 * An event loop runs larder_sleep() on another thread or, if it has none, sets a timer for
 * pause_us.
 */
#ifndef LARDER_WAITS_H
#define LARDER_WAITS_H

/** What a call would have slept for. Zero it before the first call of a wait. It owns nothing. */
struct larder_wait {
    /** For a caller that uses timers: when to call again. It grows from 50 µs to 20 ms. */
    uint64_t pause_us;

    /** Private to the library. */
    struct {
        uint64_t arena, began, until;
        uint32_t sequence, classes;
    } internal;
    uint64_t reserve[1];
};

/**
 * Sleeps until the call that filled in `wait` is worth repeating, or a signal handler has run. It
 * returns at once if that became so before. It changes nothing, and any thread may call it.
 *
 * @param timeout_ms  The longest to sleep. It never sleeps for over 200 ms.
 */
void larder_sleep(struct larder *cache, const struct larder_wait *wait, uint64_t timeout_ms);

#endif
