/* The calls of larder/events.h. */
#include <stdlib.h>
#include <sys/param.h>

#include "api/wait.h"
#include "events/listener.h"
#include "reclaim/reaper.h"
#include "waits/waits.h"

struct larder_subscription {
    struct larder *cache;
    bool passive;
    bool at_hole; /* The next event is not yet written. */
    unsigned heard;
    struct reaper reaper;
    struct listener listener;
};

static enum larder_status need_ring(const struct arena *arena)
{
    if (ring_exists(arena))
        return LARDER_OK;
    return fail(LARDER_INVALID, "the cache has no event ring; declare the option events_size, "
                                "which takes effect at an open while nobody else is attached, or "
                                "make it anew with `larder create --replace --events 1M`");
}

static enum larder_status start(struct listener *listener, const struct arena *arena,
                                uint64_t cursor)
{
    enum larder_status status = need_ring(arena);

    if (status == LARDER_OK)
        listener_start(listener, arena, cursor);
    return status;
}

enum larder_status larder_subscribe(struct larder *cache,
                                    const struct larder_subscribe_options *options,
                                    struct larder_subscription **subscribed)
{
    static const struct larder_subscribe_options plain;

    *subscribed = NULL;
    options = options ? options : &plain;
    if (CHECK_RESERVE(subscribe_options, options) != LARDER_OK)
        return LARDER_INVALID;

    struct larder_subscription *subscription = calloc(1, sizeof *subscription);
    if (!subscription)
        return fail(LARDER_NO_MEMORY, "cannot subscribe: the heap is exhausted");
    subscription->cache = cache;
    subscription->passive = options->passive || cache->request.read_only;

    enum larder_status status =
        WRITE_ARENA(cache, start(&subscription->listener, arena, options->cursor));
    if (status == LARDER_OK)
        *subscribed = subscription;
    else
        free(subscription);
    return status;
}

/*
 * An active subscriber also removes expired keys, but no faster than it reads events, or a burst of
 * expirations would overrun the ring. While other writers keep it busy with events, it still
 * removes one key for every two. Returns LARDER_MISS if there is no event yet.
 */
static enum larder_status poll_once(struct larder_subscription *subscription, struct arena *arena,
                                    struct larder_event *event)
{
    enum larder_status status = need_ring(arena);

    while (status == LARDER_OK) {
        enum hearing hearing = listener_next(&subscription->listener, arena, event);

        subscription->at_hole = hearing == HEARD_HOLE;
        if (hearing == HEARD_EVENT) {
            if (!subscription->passive && ++subscription->heard % 2 == 0)
                reaper_step(&subscription->reaper, arena);
            break;
        }
        if (subscription->at_hole || subscription->passive)
            return LARDER_MISS;
        status = reaper_step(&subscription->reaper, arena);
    }
    return status;
}

static enum larder_status step(struct larder_subscription *subscription, struct arena *arena,
                               struct larder_wait *wait, struct larder_event *event)
{
    enum larder_status status = poll_once(subscription, arena, event);

    if (status != LARDER_MISS || !wait)
        return status;
    wait_start(arena, wait);
    wait_for(arena, wait, HASH_OF_EVENTS);
    status = poll_once(subscription, arena, event);
    /* Behind a hole, the reaper has not run, and its time may be past. */
    if (subscription->at_hole)
        wait_limit(wait, clock_now() + wait->pause_us);
    else if (!subscription->passive)
        wait_limit(wait, reaper_next(&subscription->reaper, arena));
    return status;
}

static enum larder_status await_event(struct larder_subscription *subscription, uint64_t timeout_ms,
                                      struct larder_wait *given, struct larder_event *event)
{
    return AWAIT(subscription->cache, timeout_ms, given, LARDER_MISS,
                 WRITE_ARENA(subscription->cache, step(subscription, arena, wait, event)));
}

enum larder_status larder_next_event(struct larder_subscription *subscription, uint64_t timeout_ms,
                                     struct larder_event *event)
{
    return await_event(subscription, timeout_ms, NULL, event);
}

enum larder_status larder_event_step(struct larder_subscription *subscription,
                                     struct larder_wait *wait, struct larder_event *event)
{
    return await_event(subscription, 0, wait, event);
}

uint64_t larder_subscription_cursor(const struct larder_subscription *subscription)
{
    return subscription->listener.cursor;
}

void larder_unsubscribe(struct larder_subscription *subscription)
{
    if (subscription)
        reaper_end(&subscription->reaper);
    free(subscription);
}
