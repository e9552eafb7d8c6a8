/* xxHash, compiled into its callers: a call would cost as much as hashing a short key. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
/* Read with memcpy(). On arm64, xxHash 0.8.1 would break the aliasing rules, which GCC exploits. */
#define XXH_FORCE_MEMORY_ACCESS 0
#include <xxhash.h>

/* Earlier releases give other hashes, so two builds would not find each other's keys. */
#if XXH_VERSION_NUMBER < 800
#error "larder needs xxHash 0.8.0 or later"
#endif

static __attribute__((noinline, unused)) uint64_t hash_apart(const void *key, size_t length,
                                                             const void *secret, size_t secret_size)
{
    return XXH3_64bits_withSecret(key, length, secret, secret_size);
}

/* In a FAST_PATH, the compiler inlines only the part of the function that is for common lengths. */
static inline __attribute__((always_inline)) uint64_t
hash_keyed(const void *key, size_t length, const void *secret, size_t secret_size)
{
    if (__builtin_constant_p(length) || __builtin_expect(length - 17 < 16, 1))
        return XXH3_64bits_withSecret(key, length, secret, secret_size);
    return hash_apart(key, length, secret, secret_size);
}

#endif
