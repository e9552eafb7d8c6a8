/* The checksum of a snapshot: CRC-64 with Jones's polynomial, reflected, and never inverted. */
#ifndef RDB_CRC64_H
#define RDB_CRC64_H

#include <stddef.h>
#include <stdint.h>

/* Extends a checksum, which starts as 0. */
uint64_t crc64(uint64_t crc, const unsigned char *bytes, size_t length);

#endif
