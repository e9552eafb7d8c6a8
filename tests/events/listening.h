/* Short ways to subscribe, and to say what must be heard. */
#ifndef EVENTS_LISTENING_H
#define EVENTS_LISTENING_H

#include "support/cache.h"
#include "support/workers.h"

#define HOUR_MS 3600000

/* Opens the cache "test", with a ring. */
struct larder *ringed_cache(uint64_t size, uint64_t events_size);

/* These last as long as the test. */
struct larder_subscription *subscriber(struct larder *cache, uint64_t cursor);
struct larder_subscription *passive_subscriber(struct larder *cache, uint64_t cursor);

/* Waits for the next event, which must be of this kind. */
struct larder_event hear(struct larder_subscription *subscription, enum larder_event_kind kind);
void hear_expiry(struct larder_subscription *subscription, const void *key, size_t key_len);
void hear_nothing(struct larder_subscription *subscription);

/* The number of the item whose key an event has. */
uint64_t item_of(const struct larder_event *event);

/* Makes items first to end - 1 expire, in order, with no subscriber's help. */
void items_expire(struct larder *cache, uint64_t first, uint64_t end);

#endif
