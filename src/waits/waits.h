/*
 * Sleeping until another process changes something. What a waiter waits for is a hash, which falls
 * in one of the stripes. A stripe has a bit that says someone waits, so writers otherwise only load
 * it.
 *
 *   waiter   load the sequence; set the bits; look once more; sleep if the sequence is unchanged
 *   writer   make the change; if the bit is set, clear it, raise the sequence and wake the sleepers
 *
 * Each side has a full barrier in the middle. So either the waiter's last look sees the change, or
 * the bit is cleared after it was set, and the sequence rises after it was loaded.
 *
 * The sequence is the only futex, so that one sleep can cover several keys. The futex's bitset has
 * a class for every 32nd stripe, and a waiter that is woken for another's stripe sleeps again.
 *
 * Crash: a cleared bit with no wake, or a change with neither. Sleeps are short for that reason.
 */
#ifndef WAITS_WAITS_H
#define WAITS_WAITS_H

#include "arena/arena.h"
#include "base/clock.h"

enum { REGION_WAITS = 16 };
extern const struct region_spec waits_region;

#define STRIPES 1024
#define HASH_OF_EVENTS 0
#define HASH_OF_UPKEEP 1

#define SLEEP_MAX (200 * MILLISECOND)

struct waits {
    uint64_t awaited[STRIPES / 64];
    uint64_t horizon; /* A subscriber may not look for expired keys before this time. */
    alignas(CACHE_LINE) uint64_t sequence;
};

static inline struct waits *waits_of(const struct arena *arena)
{
    return arena->region[REGION_WAITS];
}

/* ---- Waiting ---- */

/* Starts a round of a wait. Name its hashes next, and then look once more. */
void wait_start(const struct arena *arena, struct larder_wait *wait);

/* A read-only handle cannot set the bit, and sleeps for pause_us. */
void wait_for(const struct arena *arena, struct larder_wait *wait, uint64_t hash);

/* The round's sleep also ends for any hash that others wait for. */
static inline void wait_for_any(struct larder_wait *wait)
{
    wait->internal.classes = UINT32_MAX;
}

/* Ends the round's sleep by this time at the latest. 0 is no limit. */
void wait_limit(struct larder_wait *wait, uint64_t until);

/* The same, for a holder whose time is up then. Nobody announces a death, so early sleeps are
 * short. */
void wait_limit_for_holder(struct larder_wait *wait, uint64_t until);

/* Sleeps once, at most until `until`. */
void wait_sleep(const struct arena *arena, const struct larder_wait *wait, uint64_t until);

/* ---- Waking. Order: each follows the compare-and-swap of the change, which is the barrier. ----
 */

void wake_stripe(const struct arena *arena, unsigned stripe);

static inline void wake(const struct arena *arena, uint64_t hash)
{
    unsigned stripe = hash % STRIPES;

    if (caa_unlikely(shared_load(&waits_of(arena)->awaited[stripe / 64]) >> stripe % 64 & 1))
        wake_stripe(arena, stripe);
}

void wake_all(const struct arena *arena);

void horizon_lower(const struct arena *arena, uint64_t deadline);

/* For a new item's deadline, which may be 0. Only a very short TTL can be before the horizon. */
static ALWAYS_INLINE void wake_by(const struct arena *arena, uint64_t deadline)
{
    if (deadline && caa_unlikely(deadline < shared_load(&waits_of(arena)->horizon)))
        horizon_lower(arena, deadline);
}

/* Order: a full barrier. A later survey sees each item whose writer has not seen this horizon. */
static inline void horizon_set(const struct arena *arena, uint64_t time)
{
    shared_swap(horizon_set, &waits_of(arena)->horizon, time);
}

static inline uint64_t horizon_of(const struct arena *arena)
{
    return shared_acquire(&waits_of(arena)->horizon);
}

#endif
