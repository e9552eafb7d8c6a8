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

/* The history's ticks are too coarse for so short a lifetime, so it goes on a key of its own. */
#define FLEETING "fleeting"
#define FLEETING_MS 64 /* A multiple of DEADLINE_GRAIN, as the fast path needs. */
#define LATE_MS 10     /* Surveys are some way apart. */

/* No event has come, and that key does not expire while the subscriber sleeps. */
static bool has_no_news(struct larder *cache, const struct sleeper *sleeper)
{
    const struct larder_subscribe_options options = {sleeper->cursor, .passive = true};
    struct larder_subscription *subscription;
    struct larder_item item = {0};

    OK(larder_subscribe(cache, &options, &subscription));

    enum larder_status status = larder_next_event(subscription, 0, &(struct larder_event){0});
    larder_unsubscribe(subscription);
    larder_peek(cache, S(FLEETING), NULL, 0, &item);
    return status == LARDER_MISS &&
           (!item.ttl_ms || clock_after(*world.now, item.ttl_ms + LATE_MS) >= sleeper->until);
}

static enum larder_status await_event(struct act *act, bool passive)
{
    struct larder_subscription *subscription;
    struct larder_wait wait = {0};

    OK(larder_subscribe(act->cache, &(struct larder_subscribe_options){.passive = passive},
                        &subscription));
    while (larder_event_step(subscription, &wait, &(struct larder_event){0}) == LARDER_OK)
        continue;
    sleeper_leave(act, &wait, has_no_news);
    act->sleeper->cursor = larder_subscription_cursor(subscription);
    larder_unsubscribe(subscription);
    return LARDER_OK;
}

OPERATION(await_event, CHORE)
{
    return await_event(act, false);
}

/* It leaves expired keys to others. No story may set the fleeting key while it sleeps. */
OPERATION(await_passively, CHORE)
{
    return await_event(act, true);
}

OPERATION(set_fleeting, CHORE)
{
    return larder_set(act->cache, S(FLEETING), "", 0, FLEETING_MS);
}

/* A note keeps it off the fast path. */
OPERATION(put_fleeting, CHORE)
{
    return larder_put(act->cache, S(FLEETING), "", 0,
                      &(struct larder_put_options){.ttl_ms = FLEETING_MS, .note = 1});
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
