#include "disk/scratch.h"

#include <sys/mman.h>

#include "base/shared.h"

#define IDLE_MAX 8

static unsigned char *idle[IDLE_MAX];

bool scratch_take(struct scratch *scratch, size_t size)
{
    *scratch = (struct scratch){NULL, MAX(size, SCRATCH_KEPT)};
    for (unsigned i = 0; size <= SCRATCH_KEPT && i < IDLE_MAX; i++)
        if (uatomic_read(&idle[i]) && (scratch->bytes = uatomic_xchg(&idle[i], NULL)))
            return true;

    void *bytes =
        mmap(NULL, scratch->size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | (size > SCRATCH_KEPT ? MAP_POPULATE : 0), -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    /* Pages that a fork makes copy-on-write during a direct read may not get its bytes. */
    madvise(bytes, scratch->size, MADV_WIPEONFORK);
    scratch->bytes = bytes;
    return true;
}

void scratch_give(const struct scratch *scratch)
{
    if (!scratch->bytes)
        return;
    for (unsigned i = 0; scratch->size == SCRATCH_KEPT && i < IDLE_MAX; i++)
        if (!uatomic_cmpxchg(&idle[i], NULL, scratch->bytes))
            return;
    munmap(scratch->bytes, scratch->size);
}
