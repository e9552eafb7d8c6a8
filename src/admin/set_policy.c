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

/* Returns false, with nothing changed, if the word has any of the bits of `unless`. */
static bool swap_policy(struct arena *arena, unsigned number, uint64_t unless)
{
    uint64_t *word = &arena_header(arena)->policy, seen;

    do {
        if ((seen = shared_load(word)) & unless)
            return false;
    } while (!shared_cas(policy_switch, word, seen, (seen & POLICY_GUARDED) | number));
    return true;
}

/* The disk may lose any value, so none that is there may become protected. */
static enum larder_status switch_as_keeper(struct arena *arena, unsigned number, bool waits)
{
    enum larder_status status = keeper_begin(arena, waits);

    if (status != LARDER_OK)
        return status;
    status = keeper_await_spillers(arena, waits);
    if (status == LARDER_OK && tier_holds_protected(arena, &policies[number], false))
        status = fail(LARDER_INVALID,
                      "the policy %s would protect keys whose values are on the disk, which may "
                      "lose them; delete those keys, or evict them with `larder config NAME "
                      "disk-size off`",
                      policies[number].name);
    if (status == LARDER_OK)
        swap_policy(arena, number, 0);
    keeper_end(arena);
    return status;
}

enum larder_status cache_set_policy(struct arena *arena, unsigned number, enum occasion occasion)
{
    const struct meter *before = policy_of(arena)->meter;
    enum larder_status status = LARDER_OK;

    if (!swap_policy(arena, number, policies[number].scope == SCOPE_ALL ? 0 : POLICY_GUARDED))
        status = switch_as_keeper(arena, number, occasion != OCCASION_WRITE);
    if (status != LARDER_OK)
        return status;
    shared_store(policy_cut, &policy_control(arena)->cut, 0);
    policy_advance(arena);
    if (occasion == OCCASION_OPEN && policies[number].meter != before)
        reset_all_heat(arena, policies[number].meter);
    return LARDER_OK;
}
