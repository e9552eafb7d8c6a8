#include "admin/set_policy.h"

#include "policy/state.h"
#include "store/read.h"

/*
 * One meter's heat is nonsense to another, so each item starts again as if it were new when its
 * segment was sealed. If this is cut short, the rest are misjudged until the log has turned over.
 */
static void reset_all_heat(struct arena *arena, const struct meter *meter)
{
    uint64_t position = 0;
    struct snapshot item;

    while (index_walk(arena, &position, &item.place)) {
        if (!snapshot_load(arena, &item) || item.word & SLOT_TENTATIVE)
            continue;

        uint64_t sequence = state_sequence(segment_state(arena, snapshot_segment(arena, &item)));
        unsigned warmth = slot_warmth(item.word);
        unsigned fresh = (warmth & WARMTH_READ) | meter->fresh(policy_tick_at(arena, sequence));
        if (fresh != warmth)
            store_set_warmth(arena, &item.place, item.word, fresh);
    }
}

void cache_set_policy(struct arena *arena, unsigned number, bool reset_heat)
{
    const struct meter *before = policy_of(arena)->meter;

    shared_store(policy_switch, &arena_header(arena)->policy, number);
    shared_store(policy_cut, &policy_control(arena)->cut, 0);
    policy_advance(arena);
    if (reset_heat && policies[number].meter != before)
        reset_all_heat(arena, policies[number].meter);
}
