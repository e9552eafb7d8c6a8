/* Included ahead of every source of the rig's build: all keys that start with "==" hash alike. */
#ifndef RIG_COLLISIONS_H
#define RIG_COLLISIONS_H

#include <string.h>

#include "arena/hash.h"

#define COLLIDING "=="

/* A piece's name has 8 bytes, and is left alone. */
static inline XXH64_hash_t colliding_hash(const void *key, size_t length, const void *secret,
                                          size_t secret_size)
{
    if (length > 2 && length < 8 && memcmp(key, COLLIDING, 2) == 0)
        length = 2;
    return XXH3_64bits_withSecret(key, length, secret, secret_size);
}

#undef XXH3_64bits_withSecret
#define XXH3_64bits_withSecret colliding_hash

#endif
