/* Included ahead of every source of the rig's build: all keys that start with "==" hash alike. */
#ifndef RIG_COLLISIONS_H
#define RIG_COLLISIONS_H

#include "base/hash.h"

#define COLLIDING "=="

uint64_t colliding_hash(const void *key, size_t length, const void *secret, size_t size);

#define hash_keyed colliding_hash

#endif
