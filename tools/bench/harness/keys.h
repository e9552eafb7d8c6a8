/* Keys, and seeded draws of them. */
#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { KEY_SIZE_MIN = 8, KEY_SIZE_MAX = 250 /* memcached's limit. */ };

/* Allocates `count` keys of options.key_size, end to end, for key_encode(). The caller frees. */
char *keys_allocate(size_t count);

/*
 * Makes a key stand for a number below 2^48, by spreading it over eight printable bytes.
 * It takes about a nanosecond, so a timed loop that needs endless new keys may call it.
 */
static inline void key_encode(char *key, uint64_t number)
{
    number = (number & 0xffffff000000) << 8 | (number & 0xffffff);
    number = (number & 0xfff00000fff000) << 4 | (number & 0xfff00000fff);
    number = (number & 0xfc00fc00fc00fc0) << 2 | (number & 0x3f003f003f003f);
    number += 0x3030303030303030;
    memcpy(key, &number, sizeof number);
}

/* Draws numbers below `range`. 0 is the likeliest, unless the skew is 0, which is uniform. */
struct zipf *zipf_new(uint64_t range, double skew);
uint64_t zipf_draw(struct zipf *zipf);
void zipf_free(struct zipf *zipf);

#endif
