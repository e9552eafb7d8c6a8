#include "cli/buffer.h"

#include <stdlib.h>

#include "cli/fail.h"

void buffer_grow(struct buffer *buffer, size_t size)
{
    buffer->size = size + size / 2 + 4096;
    buffer->bytes = allocated(realloc(buffer->bytes, buffer->size));
}

enum larder_status buffer_peek(struct buffer *buffer, struct larder *cache, const void *key,
                               size_t key_len, struct larder_item *item)
{
    enum larder_status status;

    item->length = 0;
    do {
        buffer_reserve(buffer, item->length);
        status = larder_peek(cache, key, key_len, buffer->bytes, buffer->size, item);
    } while (status == LARDER_SHORT_BUFFER);
    return status;
}
