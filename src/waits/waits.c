#include "waits/waits.h"

#define SLEEP_FIRST (25 * MILLISECOND)
#define PAUSE_MIN 50
#define PAUSE_MAX (20 * MILLISECOND)

const struct region_spec waits_region = {1, PLACE_KEPT, .fixed = sizeof(struct waits)};

/* The sequence's low half. */
static const uint32_t *futex_of(const struct arena *arena)
{
    return (const uint32_t *)&waits_of(arena)->sequence;
}

static uint32_t class_of(unsigned stripe)
{
    return UINT32_C(1) << stripe % 32;
}

/* A caller that uses timers is late by at most a sixteenth of its wait. */
void wait_start(const struct arena *arena, struct larder_wait *wait)
{
    uint64_t now = clock_now();

    if (!wait->internal.began)
        wait->internal.began = now;
    wait->pause_us = MIN(PAUSE_MIN + less(now, wait->internal.began) / 16, PAUSE_MAX);
    wait->internal.arena = arena_header(arena)->identity.id;
    wait->internal.until = now + (arena->read_only ? wait->pause_us : SLEEP_MAX);
    wait->internal.classes = 0;
    wait->internal.sequence = (uint32_t)shared_acquire(&waits_of(arena)->sequence);
}

/* Order: a bit that is set already needs only the acquire, as its clearing comes after this load.
 */
void wait_for(const struct arena *arena, struct larder_wait *wait, uint64_t hash)
{
    unsigned stripe = hash % STRIPES;
    uint64_t *word = &waits_of(arena)->awaited[stripe / 64], bit = UINT64_C(1) << stripe % 64;

    wait->internal.classes |= class_of(stripe);
    for (uint64_t seen; !arena->read_only && !((seen = shared_acquire(word)) & bit);)
        if (shared_cas(wait_announce, word, seen, seen | bit))
            break;
}

void wait_limit(struct larder_wait *wait, uint64_t until)
{
    if (until)
        wait->internal.until = MIN(wait->internal.until, until);
}

void wait_limit_for_holder(struct larder_wait *wait, uint64_t until)
{
    uint64_t now = clock_now();

    wait_limit(wait, now + MAX(less(now, wait->internal.began), SLEEP_FIRST));
    wait_limit(wait, until);
}

void wait_sleep(const struct arena *arena, const struct larder_wait *wait, uint64_t until)
{
    uint64_t span = MIN(less(MIN(until, wait->internal.until), clock_now()), SLEEP_MAX);

    if (span && wait->internal.arena == arena_header(arena)->identity.id)
        clock_sleep_on(futex_of(arena), wait->internal.sequence, wait->internal.classes, span);
}

static void wake_classes(const struct arena *arena, uint32_t classes)
{
    shared_add(wake_raise, &waits_of(arena)->sequence, 1);
    FAULT_POINT(wake_sleepers);
    clock_wake(futex_of(arena), classes);
}

void wake_stripe(const struct arena *arena, unsigned stripe)
{
    uint64_t *word = &waits_of(arena)->awaited[stripe / 64], bit = UINT64_C(1) << stripe % 64;

    for (uint64_t seen; (seen = shared_load(word)) & bit;) {
        if (shared_cas(wake_clear, word, seen, seen & ~bit)) {
            wake_classes(arena, class_of(stripe));
            return;
        }
    }
}

void wake_all(const struct arena *arena)
{
    uint64_t *awaited = waits_of(arena)->awaited, any = 0;

    for (unsigned i = 0; i < STRIPES / 64; i++)
        if (shared_load(&awaited[i]))
            any |= shared_swap(wake_clear, &awaited[i], 0);
    if (any)
        wake_classes(arena, UINT32_MAX);
}

void horizon_lower(const struct arena *arena, uint64_t deadline)
{
    for (uint64_t seen; deadline < (seen = horizon_of(arena));)
        if (shared_cas(horizon_lower, &waits_of(arena)->horizon, seen, deadline))
            wake(arena, HASH_OF_EVENTS);
}
