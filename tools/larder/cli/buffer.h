/* A reusable heap buffer that only grows. */
#ifndef CLI_BUFFER_H
#define CLI_BUFFER_H

#include <larder.h>

struct buffer {
    char *bytes; /* The owner frees it. */
    size_t size;
};

void buffer_grow(struct buffer *buffer, size_t size);

/* Grows the buffer to at least size bytes, keeping the contents. bytes is never NULL afterwards. */
static inline void buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->bytes || size > buffer->size)
        buffer_grow(buffer, size);
}

/* Lets the library fill the buffer, and grow it. */
struct larder_buffer buffer_lend(struct buffer *buffer);

/* Reads a string of any length into the buffer, as larder_read_into() does. */
enum larder_status buffer_read(struct buffer *buffer, struct larder *cache, const void *key,
                               size_t key_len, enum larder_read_mode mode,
                               struct larder_item *item);

#endif
