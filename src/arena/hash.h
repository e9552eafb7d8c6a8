/* xxHash, compiled into its callers: a call would cost as much as hashing a short key. */
#ifndef ARENA_HASH_H
#define ARENA_HASH_H

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#endif
