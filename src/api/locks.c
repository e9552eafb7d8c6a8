/* The calls of larder/locks.h. */
#include "api/wait.h"
#include "types/lock.h"
#include "types/rate.h"

/* A name is checked and hashed as a key is, but a transaction has no locks. */
#define ON_LOCK(cache, intent, name, name_len, expression)                                         \
    WITH_INTENT(cache, intent, count_write(arena, WITH_KEY(name, name_len, expression)))

enum larder_status larder_lock(struct larder *cache, const void *name, size_t name_len,
                               const struct larder_lock_options *options, uint64_t *fence)
{
    static const struct larder_lock_options plain;

    options = options ? options : &plain;
    if (CHECK_RESERVE(lock_options, options) != LARDER_OK)
        return LARDER_INVALID;
    return AWAIT(cache, options->timeout_ms, options->wait, LARDER_EXISTS,
                 ON_LOCK(cache, INTENT_WRITE, name, name_len,
                         lock_take(arena, subject, options->ttl_ms, wait, fence)));
}

enum larder_status larder_unlock(struct larder *cache, const void *name, size_t name_len,
                                 uint64_t fence)
{
    return ON_LOCK(cache, INTENT_READ, name, name_len, lock_release(arena, subject, fence));
}

enum larder_status larder_extend_lock(struct larder *cache, const void *name, size_t name_len,
                                      uint64_t fence, uint64_t ttl_ms, bool add)
{
    return ON_LOCK(cache, INTENT_READ, name, name_len,
                   lock_extend(arena, subject, fence, ttl_ms, add));
}

enum larder_status larder_lock_holder(struct larder *cache, const void *name, size_t name_len,
                                      struct larder_holder *holder)
{
    return IN_ARENA(cache, WITH_KEY(name, name_len, lock_describe(arena, subject, holder)));
}

static enum larder_status limit_rate(struct arena *arena, const struct key *key,
                                     const struct rate *rate, struct larder_verdict *verdict)
{
    enum larder_status status = rate_limit(arena, key, rate, verdict);

    return status == LARDER_OK && rate->cost && verdict->allowed ? note_write(arena, key, status)
                                                                 : status;
}

enum larder_status larder_rate_limit(struct larder *cache, const void *key, size_t key_len,
                                     uint64_t limit, uint64_t period_ms, uint64_t cost,
                                     struct larder_verdict *verdict)
{
    const struct rate rate = {limit, period_ms, cost};

    if (period_ms == 0)
        return fail(LARDER_INVALID, "a rate limit's period is 0; give a millisecond or more");
    return UPDATE_KEY(cache, cost ? INTENT_WRITE : INTENT_READ, key, key_len,
                      limit_rate(arena, subject, &rate, verdict));
}
