#include "base/random.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static __thread uint64_t state;

/* The bare system call takes no lock, and is not a cancellation point. */
void random_fill(void *bytes, size_t size)
{
    while (syscall(SYS_getrandom, bytes, size, 0) < 0 && errno == EINTR)
        continue;
}

/* The high half of a linear congruential generator, with Knuth's MMIX constants. */
uint32_t random_below(uint32_t bound)
{
    if (!state)
        random_fill(&state, sizeof state);
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 32) * bound >> 32);
}

void random_forget(void)
{
    state = 0;
}
