/*
 * Two writers may find a key absent and claim different slots for it. So a claim is tentative
 * until its writer has walked the key's whole probe sequence again.
 *
 * Each writer claims its slot, with a full barrier, before it walks, so at least one sees the
 * other's slot: its twin. That writer gives way if the twin is committed. Otherwise it ousts the
 * twin by emptying that slot, so the other's commit fails. Neither waits for the other, so a
 * stopped writer blocks no one.
 *
 * Crash: a tentative slot, which readers ignore, and which another insert of the key or the cleaner
 * empties.
 */
#include "store/write.h"

static bool without_twin(struct write *write, const uint64_t *own, uint64_t claim)
{
    struct arena *arena = write->arena;
    struct probe probe;
    struct snapshot twin;

    for (probe_start(&probe, arena, write->key.hash); probe_next(&probe, arena);) {
        snapshot_set_place(&twin, &probe);
        while (shared_load(twin.place.slot) != claim &&
               snapshot_match(arena, &twin, &write->key, false)) {
            /* A writer that has been ousted spares its twin, so that both seldom lose. */
            if (!(twin.word & SLOT_TENTATIVE) || shared_load(own) != claim)
                return false;
            if (shared_cas(insert_oust, twin.place.slot, twin.word, 0))
                break;
        }
    }
    /* If a clear came meanwhile, it may have removed a twin from our record's epoch. */
    shared_read_fence();
    return arena_epoch(arena) == write->epoch && !arena_truncated(arena);
}

bool store_insert(struct write *write, uint64_t word, struct place *place)
{
    struct arena *arena = write->arena;
    uint64_t claim = word | SLOT_TENTATIVE;

    if (!index_claim(arena, write->key.hash, claim, place))
        return false;
    if (without_twin(write, place->slot, claim) &&
        shared_cas(insert_commit, place->slot, claim, word))
        return true;

    bool ousted = !shared_cas(insert_withdraw, place->slot, claim, 0);
    index_vacated(arena, write->key.hash, place);
    if (ousted)
        clock_back_off(write->losses++);
    return false;
}
