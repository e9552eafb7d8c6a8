/*
 * Grace periods among the threads of one process, so that a mapping is not unmapped under a call.
 *
 * A call notes the present generation in its thread's slot, with plain stores. Whoever wants to
 * free something makes it unreachable, starts a new generation, and frees it once no call of an
 * older generation is left. That thread polls instead of waiting, and calls membarrier(2) so that
 * the readers need no fence.
 *
 * This is liburcu's scheme, without the parts that an embedded library cannot use: liburcu's
 * readers register and allocate, its writer blocks, and its fork handlers may be installed only
 * once.
 */
#ifndef BASE_GRACE_H
#define BASE_GRACE_H

#include <stdalign.h>

#include "base/shared.h"
#include "base/thread.h"

#define GRACE_SLOT_BITS 6
#define GRACE_SLOTS (1U << GRACE_SLOT_BITS)

struct grace_slot {
    alignas(CACHE_LINE) void *thread; /* The owning thread. A slot is never given up. */
    uint64_t generation;              /* When the owner's call began, or 0 between calls. */
    uint64_t guests;                  /* Counts nested calls, and calls of threads with no slot. */
};

/* Starts zeroed, except that the generation starts at 1. */
struct grace {
    uint64_t generation;
    struct grace_slot slots[1 + GRACE_SLOTS]; /* The first thread's, and then the rest by hash. */
};

/* Held during a call: the word that shows the call as under way, for grace_leave() to reset. */
struct grace_pass {
    uint64_t *word;
    bool guest;
};

/*
 * Order: the acquire pairs with grace_advance(), so a call of the new generation cannot reach what
 * is to be freed. The barrier in grace_oldest() puts the store before the call's later loads.
 */
static ALWAYS_INLINE struct grace_pass grace_occupy(struct grace *grace, struct grace_slot *slot)
{
    CMM_ACCESS_ONCE(slot->generation) = uatomic_load(&grace->generation, CMM_ACQUIRE);
    cmm_barrier();
    return (struct grace_pass){&slot->generation, false};
}

struct grace_pass grace_enter_slowly(struct grace *grace);

static ALWAYS_INLINE struct grace_pass grace_enter(struct grace *grace)
{
    struct grace_slot *first = grace->slots;

    if (caa_likely(CMM_ACCESS_ONCE(first->thread) == thread_pointer() && !first->generation))
        return grace_occupy(grace, first);
    return grace_enter_slowly(grace);
}

static ALWAYS_INLINE void grace_leave(struct grace_pass pass)
{
    if (caa_likely(!pass.guest))
        uatomic_store(pass.word, 0, CMM_RELEASE);
    else
        word_add(pass.word, (uint64_t)-1);
}

/*
 * Starts a generation, and returns it. Anything that is already unreachable may be freed once
 * grace_oldest() has reached this generation.
 */
static inline uint64_t grace_advance(struct grace *grace)
{
    return word_add(&grace->generation, 1);
}

/* The generation of the oldest call under way, or 0 if that is unknown. */
uint64_t grace_oldest(struct grace *grace);

/* In a forked child: forgets the threads that it has not inherited. */
void grace_forget_others(struct grace *grace);

#endif
