/* Slots are in the order of a hash, so any run of them is a random sample. */
#include "store/clean.h"

#define SAMPLE 64
#define SLOTS_TRIED 1024 /* Most may be pieces, or items that the policy must keep. */

uint64_t store_quartile(struct arena *arena, const struct policy *policy)
{
    uint64_t worths[SAMPLE], position = index_random_position(arena);
    unsigned count = 0, tick = policy_tick(arena);
    struct sight item;

    for (unsigned tried = 0; count < SAMPLE && tried < SLOTS_TRIED; tried++) {
        item.place.slot = index_walk(arena, &position);
        if (!item.place.slot) {
            position = 0;
            item.place.slot = index_walk(arena, &position);
        }
        if (!item.place.slot)
            break;
        if (!sight_take(arena, &item) || !record_is_item(&item.record) ||
            sight_cleared(arena, &item))
            continue;

        uint64_t deadline = item.record.field[FIELD_DEADLINE];
        if (!policy_may_evict(policy, deadline))
            continue;

        /* Kept sorted by insertion, as qsort() may allocate. */
        uint64_t worth = policy->meter->worth(slot_warmth(item.word) & WARMTH_HEAT, tick, deadline);
        unsigned at = count++;
        for (; at > 0 && worths[at - 1] > worth; at--)
            worths[at] = worths[at - 1];
        worths[at] = worth;
    }
    return count ? worths[count / 4] : UINT64_MAX;
}
