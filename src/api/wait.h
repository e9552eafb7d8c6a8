/* The body of a public call that may wait. */
#ifndef API_WAIT_H
#define API_WAIT_H

#include "api/handle.h"

/* Sleeps once. Returns false instead if the time to give up has come. */
bool sleep_unless_due(struct larder *cache, const struct larder_wait *wait, uint64_t give_up);

/*
 * Evaluates a step for as long as it gives `pending`, and sleeps in between. The step may use
 * `wait`, which is NULL if the caller will not wait at all. If the caller has given its own, the
 * step runs once.
 */
#define AWAIT(cache, timeout_ms, given, pending, step)                                             \
    __extension__({                                                                                \
        struct larder_wait own_wait = {0}, *wait = (given)        ? (given)                        \
                                                   : (timeout_ms) ? &own_wait                      \
                                                                  : NULL;                          \
        enum larder_status awaited = (given) ? CHECK_RESERVE(wait, wait) : LARDER_OK;              \
        if (awaited == LARDER_OK)                                                                  \
            do                                                                                     \
                awaited = (step);                                                                  \
            while (awaited == (pending) && wait == &own_wait &&                                    \
                   sleep_unless_due(cache, wait, clock_after(wait->internal.began, timeout_ms)));  \
        awaited;                                                                                   \
    })

#endif
