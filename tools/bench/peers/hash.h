/* larder's hash, for the tables that the benchmark builds itself. */
#ifndef BENCH_HASH_H
#define BENCH_HASH_H

#define XXH_INLINE_ALL
#include <bsd/stdlib.h>
#include <xxhash.h>

struct hash_secret {
    unsigned char bytes[192];
};

static inline void hash_choose(struct hash_secret *secret)
{
    arc4random_buf(secret->bytes, sizeof secret->bytes);
}

static inline uint64_t hash_key(const struct hash_secret *secret, const char *key, size_t key_len)
{
    return XXH3_64bits_withSecret(key, key_len, secret->bytes, sizeof secret->bytes);
}

#endif
