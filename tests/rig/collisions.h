/* Included ahead of every source of the rig's build: all keys that start with "==" hash alike. */
#ifndef RIG_COLLISIONS_H
#define RIG_COLLISIONS_H

#include "base/hash.h"

#define COLLIDING "=="

XXH64_hash_t colliding_hash(const void *key, size_t length, const void *secret, size_t size);

#pragma push_macro("XXH3_64bits_withSecret")
#undef XXH3_64bits_withSecret
#define XXH3_64bits_withSecret colliding_hash

#endif
