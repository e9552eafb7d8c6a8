#include "rig/collisions.h"

#include <string.h>

#pragma pop_macro("XXH3_64bits_withSecret")

/* A chunk id has 8 bytes, so it never counts as a colliding key. */
XXH64_hash_t colliding_hash(const void *key, size_t length, const void *secret, size_t size)
{
    if (length > 2 && length < 8 && memcmp(key, COLLIDING, 2) == 0)
        length = 2;
    return XXH3_64bits_withSecret(key, length, secret, size);
}
