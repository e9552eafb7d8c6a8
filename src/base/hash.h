/* xxHash, compiled into its callers: a call would cost as much as hashing a short key. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

/* Earlier releases give other hashes, so two builds would not find each other's keys. */
#if XXH_VERSION_NUMBER < 800
#error "larder needs xxHash 0.8.0 or later"
#endif

#endif
