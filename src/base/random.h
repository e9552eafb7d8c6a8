/* Random numbers. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Up to 256 bytes from the kernel, fit for a secret. Safe in a forked child. */
void random_fill(void *bytes, size_t size);

/* A fast, non-cryptographic number in [0, bound), for sampling and backing off. */
uint32_t random_below(uint32_t bound);

/* Makes the calling thread draw a new seed, as a forked child must. */
void random_forget(void);

#endif
