#include "api/buffer.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/text.h"

enum larder_status buffer_grow(struct larder_buffer *buffer, size_t length, bool grown)
{
    size_t size = grown ? MIN(length + length / 2, LARDER_VALUE_MAX) : length;

    buffer->bytes = buffer->allocate(buffer->arg, size);
    buffer->size = buffer->bytes ? size : 0;
    if (buffer->bytes)
        return LARDER_OK;
    return fail(LARDER_NO_MEMORY,
                "the allocator could not provide %s for a value; free some memory, or "
                "raise the process's limit",
                SIZE_TEXT(size));
}
