/* Waiting for a lock or a lease. The sleep is here, between calls, where an interrupt may raise. */
#include "native.h"

#include <ruby/fiber/scheduler.h>
#include <sys/param.h>
#include <time.h>

static uint64_t now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t wait_deadline(uint64_t timeout_ms)
{
    uint64_t now = now_us();

    return timeout_ms < (UINT64_MAX - now) / 1000 ? now + timeout_ms * 1000 : UINT64_MAX;
}

struct sleep {
    struct larder_wait wait;
    uint64_t ms;
};

static enum larder_status sleep_on(const struct call *call, void *arg)
{
    const struct sleep *sleep = arg;

    larder_sleep(call->cache, &sleep->wait, sleep->ms);
    return LARDER_OK;
}

bool wait_to_retry(VALUE handle, const struct larder_wait *wait, uint64_t deadline)
{
    VALUE scheduler = rb_fiber_scheduler_current();
    uint64_t now = now_us();

    if (now >= deadline)
        return false;

    uint64_t left = deadline - now;
    if (NIL_P(scheduler))
        run_without_gvl(handle, Qundef, sleep_on, &(struct sleep){*wait, (left - 1) / 1000 + 1});
    else
        rb_fiber_scheduler_kernel_sleep(scheduler,
                                        DBL2NUM((double)MIN(wait->pause_us, left) / 1e6));
    rb_thread_check_ints();
    return true;
}
