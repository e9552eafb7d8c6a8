/*
 * Going on with a call that has given ON_DISK. It holds no lane. Each function here gives AGAIN if
 * that call is to be made again, as when the key is no longer a stub.
 */
#ifndef DISK_LOAD_H
#define DISK_LOAD_H

#include "store/snapshot.h"

struct buffer;

enum load {
    LOAD_LOOK, /* Changes and counts nothing. */
    LOAD_READ, /* Brings the value back to memory, if that needs no wait and evicts nothing. */

    /* The same, but a value that cannot be read is evicted, so that the caller can replace it. */
    LOAD_FETCH,
};

/* As string_get(). If the disk fails, it gives LARDER_MISS. */
enum larder_status load_value(struct arena *arena, const struct key *key, enum load how,
                              const struct buffer *buffer);

/* As string_get_range(). */
enum larder_status load_range(struct arena *arena, const struct key *key, int64_t offset,
                              const struct buffer *buffer, size_t *copied);

/* For a write: brings the value back or, if it cannot be read or does not fit, evicts it. */
enum larder_status load_for_write(struct arena *arena, const struct key *key);

/* Passes on any other status than ON_DISK. */
static inline enum larder_status load_if_spilled(struct arena *arena, const struct key *key,
                                                 enum load how, const struct buffer *buffer,
                                                 enum larder_status status)
{
    return caa_unlikely(status == ON_DISK) ? load_value(arena, key, how, buffer) : status;
}

#endif
