#include "rig/collisions.h"

#include <string.h>

#undef hash_keyed

/* A chunk id has 8 bytes, so it never counts as a colliding key. */
uint64_t colliding_hash(const void *key, size_t length, const void *secret, size_t size)
{
    if (length > 2 && length < 8 && memcmp(key, COLLIDING, 2) == 0)
        length = 2;
    return hash_keyed(key, length, secret, size);
}
