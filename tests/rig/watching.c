/* Events and samples, which every write and some reads keep as they go. */
#include "base/clock.h"
#include "rig/operation.h"

/* Returns how many of the events were about this key. */
static unsigned drain(struct larder_subscription *subscription, const char *key)
{
    struct larder_event event;
    enum larder_status status;
    unsigned count = 0;

    while ((status = larder_next_event(subscription, 0, &event)) == LARDER_OK)
        count += event.key_len == strlen(key) && memcmp(event.key, key, event.key_len) == 0;
    EXPECT(LARDER_MISS, status);
    return count;
}

/* A subscriber removes the keys that are due. */
OPERATION(listen, CHORE)
{
    struct larder_subscription *subscription;

    OK(larder_subscribe(act->cache, NULL, &subscription));
    drain(subscription, act->key);
    larder_unsubscribe(subscription);
    return LARDER_OK;
}

/* Whatever holes the ring has, a subscriber gets past them to a new event. */
OPERATION(hear, CHORE)
{
    const struct larder_subscribe_options options = {LARDER_CURSOR_FIRST, .passive = true};
    struct larder_subscription *subscription;

    OK(larder_set(act->cache, S("herald"), "", 0, 1));
    *world.now += 2 * MILLISECOND;
    EXPECT(LARDER_MISS, larder_exists(act->cache, S("herald")));
    OK(larder_subscribe(act->cache, &options, &subscription));

    unsigned heard = drain(subscription, "herald");
    *world.now += LARDER_BUSY_MS * MILLISECOND;
    heard += drain(subscription, "herald");
    larder_unsubscribe(subscription);
    REQUIRE(heard == 1);
    return LARDER_OK;
}

OPERATION(sample, CHORE)
{
    return larder_set_sampling(act->cache, true);
}

OPERATION(advise, CHORE)
{
    static struct larder_hot_key keys[4];
    struct larder_advice advice;
    size_t count = 0;

    larder_hot_keys(act->cache, keys, COUNT(keys), &count);
    for (size_t i = 0; i < count; i++)
        REQUIRE(keys[i].share >= 0 && keys[i].share <= 1 && keys[i].key_len <= LARDER_KEY_MAX);
    if (larder_advise(act->cache, &advice) == LARDER_OK)
        for (size_t i = 0; i < LARDER_ADVICE_POINTS; i++)
            REQUIRE(advice.points[i].hit_ratio >= 0 && advice.points[i].hit_ratio <= 1);
    return LARDER_OK;
}
