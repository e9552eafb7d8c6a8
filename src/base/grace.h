/*
 * Grace periods among the threads of one process, so that a mapping is not unmapped under a call.
 *
 * A call notes the present generation in its thread's slot, with plain stores. Whoever wants to
 * free something makes it unreachable, starts a new generation, and frees it once no call of an
 * older one is left. It never waits for that, and pays for the ordering with membarrier(2).
 *
 * This is liburcu's scheme, less what a library inside other programs cannot use: its readers
 * register and allocate, its writer blocks, and its fork handlers may be installed only once.
 */
#ifndef BASE_GRACE_H
#define BASE_GRACE_H

#include <stdalign.h>

#include "base/shared.h"
#include "base/thread.h"

#define GRACE_SLOT_BITS 6
#define GRACE_SLOTS (1U << GRACE_SLOT_BITS)

struct grace_slot {
    alignas(CACHE_LINE) void *thread; /* Its owner, for good. */
    uint64_t generation;              /* In which the owner's call began, or 0 between calls. */
    uint64_t guests;                  /* Nested calls, and those of threads that got no slot. */
};

/* Starts zeroed, but for a generation of 1. */
struct grace {
    uint64_t generation;
    struct grace_slot slots[1 + GRACE_SLOTS]; /* The first thread's, and then the rest by hash. */
};

/* What a call holds: the word that says that it is under way. */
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

/* Starts a generation, and returns it. What is unreachable by now may go once it is the oldest. */
static inline uint64_t grace_advance(struct grace *grace)
{
    return word_add(&grace->generation, 1);
}

/* No call that is under way began before the generation that this returns. */
uint64_t grace_oldest(struct grace *grace);

/* In a forked child: forgets the threads that it has not inherited. */
void grace_forget_others(struct grace *grace);

#endif
