/* The calls of this release or of 0.1.0, whose shared library is loaded beside it. */
#ifndef UPGRADE_RELEASE_H
#define UPGRADE_RELEASE_H

#include "support/cache.h"

/* clang-format off */
#define RELEASE_CALLS(X)                                                                           \
    X(open) X(close) X(info) X(stats) X(resize) X(set_policy) X(set_sampling) X(check) X(clear)    \
    X(set) X(put) X(get) X(peek) X(read_token) X(append) X(incr) X(touch) X(del) X(scan) X(lease)  \
    X(hset) X(sadd) X(zadd) X(rpush) X(lpush) X(lpop) X(hgetall) X(smembers) X(zrange) X(lrange)   \
    X(members_free) X(follow) X(link_clock) X(link_renew) X(link_lost) X(near_get) X(near_fill)
/* clang-format on */

#define RELEASE_MEMBER(call) __typeof__(larder_##call) *(call);
struct release {
    RELEASE_CALLS(RELEASE_MEMBER)
};

/* An open cache, and the release that opened it. */
struct client {
    const struct release *calls;
    struct larder *cache;
};

#define CALL(client, call, ...) (client).calls->call((client).cache, ##__VA_ARGS__)

extern const struct release this_release;

/* Skips the test if 0.1.0 has not been built. */
const struct release *old_release(void);

struct client client_open(const struct release *calls, const char *name,
                          const struct larder_options *options);

/* Opens the cache "test" with 0.1.0. */
struct client old_cache(uint64_t size, const char *policy);

#endif
