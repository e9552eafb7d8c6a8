/* Growing a caller's struct larder_buffer. */
#ifndef API_BUFFER_H
#define API_BUFFER_H

#include <larder.h>

/*
 * Replaces the buffer with one for a value of `length` bytes. If it has been `grown` already, the
 * value is growing too, so the new one has space to spare.
 *
 * Call it only between complete calls, when the thread holds no lane, pin or read-side critical
 * section: the allocator may block, or never return.
 */
enum larder_status buffer_grow(struct larder_buffer *buffer, size_t length, bool grown);

#endif
