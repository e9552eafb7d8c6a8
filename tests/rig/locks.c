/* Operations on locks and rate limits. A lock has the key's name, and its fence is the token. */
#include "rig/operation.h"

#define RATE_LIMIT 4 /* So low that some requests are refused. */

static enum larder_status take(struct act *act, uint64_t ttl_ms, struct larder_wait *wait)
{
    return larder_lock(SUBJECT, &(struct larder_lock_options){.ttl_ms = ttl_ms, .wait = wait},
                       act->token);
}

OPERATION(lock, LOCKING | FENCES)
{
    return take(act, act->number % 2 ? LONG_MS : 0, NULL);
}

OPERATION(lock_brief, LOCKING | FENCES | READS_CLOCK)
{
    return take(act, BRIEF_MS, NULL);
}

static bool is_locked(struct larder *cache, const struct sleeper *sleeper)
{
    return larder_lock_holder(cache, S(sleeper->key), &(struct larder_holder){0}) == LARDER_OK;
}

OPERATION(await_lock, LOCKING | FENCES)
{
    struct larder_wait wait = {0};
    enum larder_status status = take(act, 0, &wait);

    if (status == LARDER_EXISTS)
        sleeper_leave(act, &wait, is_locked);
    return status;
}

OPERATION(unlock, LOCKING)
{
    return larder_unlock(SUBJECT, *act->token);
}

/* Takes up the fence of another caller in this process. */
OPERATION(adopt, 0)
{
    struct larder_holder holder = {0};
    enum larder_status status = larder_lock_holder(SUBJECT, &holder);

    *act->token = holder.fence;
    return status;
}

OPERATION(extend, LOCKING)
{
    return larder_extend_lock(SUBJECT, *act->token, LONG_MS, act->number % 2);
}

/* As a peek, it may see a lifetime end that a delayed call then extends. So it is not drawn. */
OPERATION(holder, 0)
{
    struct larder_holder holder = {0};
    enum larder_status status = larder_lock_holder(SUBJECT, &holder);
    int lifetime = (holder.ttl_ms > 0) + (holder.ttl_ms > BRIEF_MS);

    return saw(act, status, &lifetime, sizeof lifetime);
}

/* Its period outlasts the test, so the moment at which it reads the clock does not matter. */
OPERATION(rate, RATES)
{
    struct larder_verdict verdict = {0};
    enum larder_status status =
        larder_rate_limit(SUBJECT, RATE_LIMIT, LONG_MS, act->number % 3, &verdict);
    uint64_t facts[] = {verdict.allowed, verdict.remaining};

    return saw(act, status, facts, sizeof facts);
}
