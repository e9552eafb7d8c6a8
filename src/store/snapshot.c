#include "store/snapshot.h"

bool snapshot_take(struct arena *arena, struct snapshot *snapshot)
{
    while (snapshot_load(arena, snapshot)) {
        bool sound = record_decode(arena, slot_location(snapshot->word), &snapshot->record);

        if (snapshot_intact(arena, snapshot))
            return sound;
    }
    return false;
}

/*
 * The walk is not atomic. It can miss a key only if the key left one slot and came back in another,
 * and so was absent for a moment within the walk.
 */
bool snapshot_find(struct arena *arena, const struct key *key, bool chunk,
                   struct snapshot *snapshot)
{
    struct probe probe;

    for (probe_start(&probe, arena, key->hash); probe_next(&probe, arena);) {
        snapshot_set_place(snapshot, &probe);
        if (snapshot_match(arena, snapshot, key, chunk) && !(snapshot->word & SLOT_TENTATIVE))
            return true;
    }
    return false;
}
