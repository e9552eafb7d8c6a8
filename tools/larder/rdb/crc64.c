#include "rdb/crc64.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>

#define POLYNOMIAL UINT64_C(0x95ac9329ac4bc9b5)

enum { SLICES = 16 };

/* tables[n][byte] is the checksum of that byte followed by n zeros. */
static uint64_t tables[SLICES][256];

static void fill_tables(void)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t crc = byte;

        for (unsigned slice = 0; slice < SLICES; slice++) {
            for (unsigned bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
            tables[slice][byte] = crc;
        }
    }
}

uint64_t crc64(uint64_t crc, const unsigned char *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_tables);
    for (; length >= SLICES; bytes += SLICES, length -= SLICES) {
        uint64_t first, sum = 0;

        memcpy(&first, bytes, sizeof first);
        first = le64toh(first) ^ crc;
#pragma GCC unroll 16
        for (unsigned i = SLICES; i-- > 0;)
            sum ^= tables[SLICES - 1 - i][i < sizeof first ? first >> 8 * i & 0xff : bytes[i]];
        crc = sum;
    }
    for (; length > 0; bytes++, length--)
        crc = crc >> 8 ^ tables[0][(crc ^ *bytes) & 0xff];
    return crc;
}
