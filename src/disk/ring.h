/* Reading and writing the ring. The caller holds no lane, and has deferred cancellation. */
#ifndef DISK_RING_H
#define DISK_RING_H

#include "disk/scratch.h"
#include "log/tier.h"

uint64_t disk_checksum(const struct arena *arena, const void *value, size_t length);

enum reading {
    READING_SOUND,
    READING_FAILED,  /* The value may yet be there. */
    READING_DAMAGED, /* Other bytes are there now. */
};

/*
 * Reads a stub's value into a buffer that it takes, and verifies it. Give the buffer back whatever
 * the result.
 */
enum reading disk_read(struct arena *arena, const struct stub *stub, struct scratch *scratch,
                       const unsigned char **value);

/* Writes whole blocks at the head, and gives their position. Counts the bytes, or the error. */
bool disk_write(struct arena *arena, const unsigned char *blocks, size_t bytes, uint64_t *position);

/* Is a value so far from being lapped or evicted that writing it again would gain little? */
bool disk_is_recent(const struct arena *arena, uint64_t position, uint64_t length);

#endif
