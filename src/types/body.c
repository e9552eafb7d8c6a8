#include "types/body.h"

#include <lz4.h>
#include <sys/param.h>

#define PREFIX sizeof(uint32_t)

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

bool body_unpack(const struct record *record, void *plain, size_t length)
{
    unsigned char packed[PACKED_MAX];

    if (record_is_cell(record)) {
        bytes_copy(plain, decimal_format(record->number, (char *)packed), length);
        return true;
    }
    if (!(record->options & OPTION_COMPRESSED)) {
        shared_read(plain, record->body, length);
        return true;
    }
    if (record->body_len <= PREFIX || record->body_len > sizeof packed || length == 0 ||
        length > INT32_MAX)
        return false;
    /* LZ4 is safe with any input, but promises nothing of input that changes as it reads. */
    shared_read(packed, record->body + PREFIX, record->body_len - PREFIX);
    return LZ4_decompress_safe((const char *)packed, plain, (int)(record->body_len - PREFIX),
                               (int)length) == (int)length;
}
