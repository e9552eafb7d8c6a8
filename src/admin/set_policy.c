#include "admin/set_policy.h"

#include "admin/tier.h"
#include "disk/keeper.h"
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

static void store_policy(struct arena *arena, unsigned number)
{
    shared_store(policy_switch, &arena_header(arena)->policy, number);
}

/* The disk may lose any value, so none that is there may become protected. */
static enum larder_status switch_as_keeper(struct arena *arena, unsigned number)
{
    enum larder_status status = keeper_begin(arena);

    if (status != LARDER_OK)
        return status;
    status = keeper_await_spillers(arena);
    if (status == LARDER_OK && tier_holds_protected(arena, &policies[number]))
        status = fail(LARDER_INVALID,
                      "the policy %s would protect keys whose values are on the disk, which may "
                      "lose them; delete those keys, or evict them with `larder config NAME "
                      "disk-size off`",
                      policies[number].name);
    if (status == LARDER_OK)
        store_policy(arena, number);
    keeper_end(arena);
    return status;
}

enum larder_status cache_set_policy(struct arena *arena, unsigned number, bool reset_heat)
{
    const struct meter *before = policy_of(arena)->meter;
    enum larder_status status = LARDER_OK;

    if (tier_size(arena) && policies[number].scope != SCOPE_ALL)
        status = switch_as_keeper(arena, number);
    else
        store_policy(arena, number);
    if (status != LARDER_OK)
        return status;
    shared_store(policy_cut, &policy_control(arena)->cut, 0);
    policy_advance(arena);
    if (reset_heat && policies[number].meter != before)
        reset_all_heat(arena, policies[number].meter);
    return LARDER_OK;
}
