/* larder as built, statistics and all. The cache is anonymous, so /dev/shm may be small. */
#include "harness/options.h"
#include "harness/util.h"
#include "peer.h"

static void start(struct store *store)
{
    struct larder *cache;
    const char *policy = store->policy ? store->policy : options.policy;
    must(
        larder_open(NULL, &(struct larder_options){.size = store->size, .policy = policy}, &cache));
    store->state = cache;
}

static void stop(struct store *store)
{
    larder_close(store->state);
}

static inline bool get(void *cache, const char *key, size_t key_len, char *value, size_t size)
{
    size_t length;
    enum larder_status status = larder_get(cache, key, key_len, value, size, &length);
    if (status != LARDER_OK && status != LARDER_MISS)
        must(status);
    return status == LARDER_OK;
}

static inline bool set(void *cache, const char *key, size_t key_len, const char *value, size_t size)
{
    return larder_set(cache, key, key_len, value, size, 0) == LARDER_OK;
}

static bool set_with_ttl(void *cache, const char *key, size_t key_len, const char *value,
                         size_t size)
{
    enum { HOUR_MS = 3600 * 1000 };
    return larder_set(cache, key, key_len, value, size, HOUR_MS) == LARDER_OK;
}

static size_t play(void *cache, const struct operations *operations)
{
    return play_with(get, set, cache, operations);
}

static inline int64_t incr(void *cache, const char *key, size_t key_len)
{
    int64_t result;
    enum larder_status status = larder_incr(cache, key, key_len, 1, 0, &result);
    if (status != LARDER_OK)
        must(status);
    return result;
}

static int64_t count_up(void *cache, const char *key, size_t key_len, size_t times)
{
    return count_with(incr, cache, key, key_len, times);
}

const struct peer larder_peer = {.name = "larder",
                                 .start = start,
                                 .stop = stop,
                                 .get = get,
                                 .set = set,
                                 .play = play,
                                 .count = count_up};

const struct peer larder_ttl_peer = {
    .name = "larder", .start = start, .stop = stop, .get = get, .set = set_with_ttl};
