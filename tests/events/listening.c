#include "listening.h"

#include <stdlib.h>

/* Keeps the subscriptions reachable, so that the leak checker does not report them. */
static void *volatile subscriptions[64];

struct larder *ringed_cache(uint64_t size, uint64_t events_size)
{
    return cache_open("test", &(struct larder_options){.size = size, .events_size = events_size});
}

static struct larder_subscription *subscribe(struct larder *cache, uint64_t cursor, bool passive)
{
    static unsigned count;
    struct larder_subscribe_options options = {.cursor = cursor, .passive = passive};
    struct larder_subscription *subscription;

    OK(larder_subscribe(cache, &options, &subscription));
    subscriptions[count++ % COUNT(subscriptions)] = subscription;
    return subscription;
}

struct larder_subscription *subscriber(struct larder *cache, uint64_t cursor)
{
    return subscribe(cache, cursor, false);
}

struct larder_subscription *passive_subscriber(struct larder *cache, uint64_t cursor)
{
    return subscribe(cache, cursor, true);
}

struct larder_event hear(struct larder_subscription *subscription, enum larder_event_kind kind)
{
    struct larder_event event;

    OK(larder_next_event(subscription, 30000, &event));
    if (event.kind != kind)
        ck_abort_msg("an event of kind %d, not %d", event.kind, kind);
    REQUIRE(event.cursor == larder_subscription_cursor(subscription));
    return event;
}

void hear_expiry(struct larder_subscription *subscription, const void *key, size_t key_len)
{
    struct larder_event event = hear(subscription, LARDER_EVENT_EXPIRED);

    if (event.key_len != key_len || memcmp(event.key, key, key_len) != 0)
        ck_abort_msg("the expiry of %.*s, not %.*s", (int)event.key_len, (const char *)event.key,
                     (int)key_len, (const char *)key);
}

void hear_nothing(struct larder_subscription *subscription)
{
    struct larder_event event;

    EXPECT(LARDER_MISS, larder_next_event(subscription, 40, &event));
}

uint64_t item_of(const struct larder_event *event)
{
    struct item_key key = {0};

    REQUIRE(event->key_len == ITEM_KEY_LEN);
    memcpy(key.text, event->key, ITEM_KEY_LEN);

    uint64_t n = strtoull(key.text + strlen("item:"), NULL, 10);
    REQUIRE(strcmp(key.text, item_key(n).text) == 0);
    return n;
}

void items_expire(struct larder *cache, uint64_t first, uint64_t end)
{
    items_set(cache, first, end, 8, 1);
    sleep_ms(2);
    REQUIRE(items_get(cache, first, end) == 0);
}
