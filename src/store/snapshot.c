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
 * The walk is not atomic. It can miss a key only if the key was removed and came back in another
 * slot, and so was absent for a moment within the walk.
 */
bool snapshot_find(struct arena *arena, const struct key *key, enum space space,
                   struct snapshot *snapshot)
{
    struct probe probe;

    for (probe_start(&probe, arena, key->hash, &snapshot->place); probe_next(&probe, arena);)
        if (snapshot_match(arena, snapshot, key, space) && !(snapshot->word & SLOT_TENTATIVE))
            return true;
    return false;
}

bool snapshot_relocates(struct arena *arena, const struct snapshot *snapshot)
{
    struct place place;

    return slot_same(
        index_locate(arena, snapshot->place.hash, slot_location(snapshot->word), &place),
        snapshot->word);
}
