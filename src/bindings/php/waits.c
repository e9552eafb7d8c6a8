/* Waiting. The sleep is here, between calls of the library, which no error may jump out of. */
#include "extension.h"

static uint64_t now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t wait_deadline(uint64_t timeout_ms)
{
    uint64_t now = now_us();

    return timeout_ms < (WAIT_FOREVER - now) / 1000 ? now + timeout_ms * 1000 : WAIT_FOREVER;
}

/* Does what the engine does between two instructions: a time limit, or a signal handler. */
bool serve_interrupts(void)
{
    if (zend_atomic_bool_exchange(&EG(vm_interrupt), false)) {
        if (zend_atomic_bool_load(&EG(timed_out)))
            zend_timeout();
        if (zend_interrupt_function)
            zend_interrupt_function(EG(current_execute_data));
    }
    return !EG(exception);
}

bool wait_to_retry(struct larder *cache, const struct larder_wait *wait, uint64_t deadline)
{
    uint64_t now = now_us();

    if (now >= deadline)
        return false;
    /* A signal that came before the sleep would not cut it short. */
    if (!zend_atomic_bool_load(&EG(vm_interrupt)))
        larder_sleep(cache, wait, (deadline - now - 1) / 1000 + 1);
    return serve_interrupts();
}
