/* Memory for one value at a time, which grows to the largest. */
#ifndef CLI_BUFFER_H
#define CLI_BUFFER_H

#include <larder.h>

struct buffer {
    char *bytes; /* The owner frees it. */
    size_t size;
};

void buffer_grow(struct buffer *buffer, size_t size);

/* Makes room for size bytes, keeping the contents. bytes is never NULL afterwards. */
static inline void buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->bytes || size > buffer->size)
        buffer_grow(buffer, size);
}

/* As larder_peek(), for a string of any length. */
enum larder_status buffer_peek(struct buffer *buffer, struct larder *cache, const void *key,
                               size_t key_len, struct larder_item *item);

#endif
