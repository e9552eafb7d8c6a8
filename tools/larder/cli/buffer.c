#include "cli/buffer.h"

#include <stdlib.h>

#include "cli/fail.h"

void buffer_grow(struct buffer *buffer, size_t size)
{
    buffer->size = size + size / 2 + 4096;
    buffer->bytes = allocated(realloc(buffer->bytes, buffer->size));
}

static void *allocate(void *arg, size_t size)
{
    struct buffer *buffer = arg;

    buffer_reserve(buffer, size);
    return buffer->bytes;
}

struct larder_buffer buffer_lend(struct buffer *buffer)
{
    buffer_reserve(buffer, 0);
    return (struct larder_buffer){
        .bytes = buffer->bytes, .size = buffer->size, .allocate = allocate, .arg = buffer};
}

enum larder_status buffer_read(struct buffer *buffer, struct larder *cache, const void *key,
                               size_t key_len, enum larder_read_mode mode, struct larder_item *item)
{
    struct larder_buffer into = buffer_lend(buffer);

    return larder_read_into(
        cache, key, key_len, &into,
        mode == LARDER_AS_READ ? NULL : &(struct larder_read_options){.mode = mode}, item);
}
