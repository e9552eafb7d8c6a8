#include "base/grace.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROBES 8

/* Claims the slot if it is free. Returns whether it belongs to this thread. */
static ALWAYS_INLINE bool claim(struct grace_slot *slot, void *thread)
{
    if (!uatomic_read(&slot->thread) && !uatomic_cmpxchg(&slot->thread, NULL, thread))
        cmm_smp_mb();
    return uatomic_read(&slot->thread) == thread;
}

struct grace_pass grace_enter_slowly(struct grace *grace)
{
    void *thread = thread_pointer();
    unsigned home =
        (unsigned)((uintptr_t)thread * UINT64_C(0x9e3779b97f4a7c15) >> (64 - GRACE_SLOT_BITS));
    struct grace_slot *slot = grace->slots, *hashed = grace->slots + 1;

    for (unsigned probe = 0; !claim(slot, thread) && probe < PROBES; probe++)
        slot = &hashed[(home + probe) % GRACE_SLOTS];
    if (uatomic_read(&slot->thread) == thread && !slot->generation)
        return grace_occupy(grace, slot);
    word_add(&hashed[home].guests, 1);
    return (struct grace_pass){&hashed[home].guests, true};
}

/* Makes every running thread of this process execute a full barrier. */
static bool barrier_in_all_threads(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
           syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

/* Only threads with slots need membarrier(2): claiming a slot includes a full barrier. */
static bool others_have_slots(const struct grace *grace)
{
    for (const struct grace_slot *slot = grace->slots; slot <= grace->slots + GRACE_SLOTS; slot++) {
        void *thread = uatomic_read(&slot->thread);

        if (thread && thread != thread_pointer())
            return true;
    }
    return false;
}

uint64_t grace_oldest(struct grace *grace)
{
    uint64_t oldest = uatomic_read(&grace->generation);

    cmm_smp_mb();
    if (others_have_slots(grace) && !barrier_in_all_threads())
        return 0;
    for (const struct grace_slot *slot = grace->slots; slot <= grace->slots + GRACE_SLOTS; slot++) {
        uint64_t generation = uatomic_read(&slot->generation);

        if (uatomic_read(&slot->guests))
            return 0;
        if (generation)
            oldest = MIN(oldest, generation);
    }
    cmm_smp_mb();
    return oldest;
}

void grace_forget_others(struct grace *grace)
{
    for (struct grace_slot *slot = grace->slots; slot <= grace->slots + GRACE_SLOTS; slot++) {
        if (slot->thread != thread_pointer())
            *slot = (struct grace_slot){0};
        slot->guests = 0;
    }
}
