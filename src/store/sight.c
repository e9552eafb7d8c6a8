#include "store/sight.h"

bool sight_take(struct arena *arena, struct sight *sight)
{
    while (sight_load(arena, sight)) {
        bool sound = record_decode(arena, slot_location(sight->word), &sight->record);

        if (sight_intact(arena, sight))
            return sound;
    }
    return false;
}

/*
 * The walk is not atomic. It can miss a key only if that left one slot and came back in another,
 * and so was absent for a moment within the walk.
 */
bool sight_find(struct arena *arena, const struct key *key, bool piece, struct sight *sight)
{
    struct probe probe;

    for (probe_start(&probe, arena, key->hash); probe_next(&probe, arena);) {
        sight_aim(sight, &probe);
        if (sight_match(arena, sight, key, piece) && !(sight->word & SLOT_TENTATIVE))
            return true;
    }
    return false;
}
