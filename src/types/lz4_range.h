/*
 * Decompresses a part of an LZ4 block. LZ4 itself needs space for all that comes before the part,
 * which may be megabytes, and a read may use neither the heap nor that much stack.
 */
#ifndef TYPES_LZ4_RANGE_H
#define TYPES_LZ4_RANGE_H

#include <stdbool.h>
#include <stddef.h>

#define LZ4_RANGE_BLOCK_MAX 16384

/* Copies out `length` plain bytes from `offset` on. Returns false if the block is malformed. */
bool lz4_range(const unsigned char *bytes, size_t size, size_t offset, unsigned char *plain,
               size_t length);

#endif
