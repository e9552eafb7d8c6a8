/*
 * Aligned buffers for direct I/O. They are mapped, since a call on a string may not use the heap,
 * and are too big for its stack. A process keeps a few, and unmaps any larger one after its use.
 */
#ifndef DISK_SCRATCH_H
#define DISK_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>

#define SCRATCH_KEPT ((size_t)256 << 10)

struct scratch {
    unsigned char *bytes;
    size_t size;
};

/* Gives at least `size` bytes, which may hold another cache's data. False if there is no memory. */
bool scratch_take(struct scratch *scratch, size_t size);

/* Does nothing if scratch_take() has failed. */
void scratch_give(const struct scratch *scratch);

#endif
