#include "types/body.h"

#include <lz4.h>
#include <sys/param.h>

#include "types/lz4_range.h"

#define PREFIX sizeof(uint32_t)

_Static_assert(PACKED_MAX <= LZ4_RANGE_BLOCK_MAX, "a range can be read from any body");

size_t body_pack(const void *plain, size_t *length, unsigned char *body, size_t capacity)
{
    int taken = (int)MIN(*length, 256 * capacity); /* LZ4 does no better than 255 to 1. */
    int packed =
        LZ4_compress_destSize(plain, (char *)body + PREFIX, &taken, (int)(capacity - PREFIX));
    uint32_t prefix = (uint32_t)taken;

    if (packed <= 0 || PREFIX + (size_t)packed >= prefix)
        return 0;
    memcpy(body, &prefix, PREFIX);
    *length = prefix;
    return PREFIX + (size_t)packed;
}

/* Not inlined, so that a plain body's read has no big frame. */
static __attribute__((noinline)) bool decompress(const struct record *record, size_t offset,
                                                 void *plain, size_t length)
{
    unsigned char packed[PACKED_MAX];
    size_t size = record->body_len - PREFIX;

    if (record->body_len <= PREFIX || record->body_len > sizeof packed || length > INT32_MAX)
        return false;
    /* LZ4 is safe with any input, but promises nothing of input that changes as it reads. */
    shared_read(packed, record->body + PREFIX, size);
    if (length != body_length(record))
        return lz4_range(packed, size, offset, plain, length);
    return length > 0 &&
           LZ4_decompress_safe((const char *)packed, plain, (int)size, (int)length) == (int)length;
}

bool body_unpack_range(const struct record *record, size_t offset, void *plain, size_t length)
{
    char text[DIGITS_MAX];

    if (record->options & OPTION_COMPRESSED)
        return decompress(record, offset, plain, length);
    if (record_is_cell(record))
        copy_part(plain, decimal_format(record->number, text) + offset, 0, length);
    else if (length > 0)
        shared_read(plain, record->body + offset, length);
    return true;
}
