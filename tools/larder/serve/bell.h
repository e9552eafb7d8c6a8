/* A descriptor with which one thread wakes another. It is readable from a ring until it is
 * silenced. */
#ifndef SERVE_BELL_H
#define SERVE_BELL_H

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

#include "cli/fail.h"

static inline int bell_new(void)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (bell < 0)
        fail("cannot make an eventfd: %s", strerror(errno));
    return bell;
}

static inline void bell_ring(int bell)
{
    eventfd_write(bell, 1);
}

static inline void bell_silence(int bell)
{
    eventfd_read(bell, &(eventfd_t){0});
}

#endif
