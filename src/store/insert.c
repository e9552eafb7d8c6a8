/*
 * Two writers may find a key absent and claim different slots for it. So a claim is tentative
 * until its writer has walked the key's whole probe sequence again.
 *
 * Each writer claims its slot, with a full barrier, before it walks, so at least one sees the
 * other's slot: its twin. That writer gives way if the twin is committed. Otherwise it ousts the
 * twin by emptying that slot, so the other's commit fails. Neither waits for the other, so a
 * stopped writer blocks no one.
 *
 * A claim commits only under the shape that it was made in. If its page starts to drain later
 * still, the drainer ousts it, or finds it committed and moves it.
 *
 * Crash: a tentative slot, which readers ignore, and which another insert of the key or the cleaner
 * empties.
 */
#include "store/write.h"

#define WITHDRAWALS_BEFORE_REPAIR 64

static bool without_twin(struct write *write, const struct place *own, uint64_t claim)
{
    struct arena *arena = write->arena;
    struct probe probe;
    struct snapshot twin;

    for (probe_start(&probe, arena, write->key.hash, &twin.place); probe_next(&probe, arena);) {
        while (shared_load(twin.place.slot) != claim &&
               snapshot_match(arena, &twin, &write->key, write->space)) {
            /* A writer that has been ousted spares its twin, so that both seldom lose. */
            if (!(twin.word & SLOT_TENTATIVE) || shared_load(own->slot) != claim)
                return false;
            lane_pin(write->lane, PIN_OLD_PAGE, twin.place.spot.segment);
            if (index_shape(arena) != own->shape)
                return false;
            if (shared_cas(insert_oust, twin.place.slot, twin.word, 0))
                break;
        }
    }
    /* If a clear came meanwhile, it may have removed a twin from our record's epoch. */
    shared_read_fence();
    return arena_epoch(arena) == write->epoch && !arena_truncated(arena);
}

static bool commit(struct write *write, const struct place *place, uint64_t claim, uint64_t word)
{
    if (index_shape(write->arena) != place->shape ||
        !shared_cas(insert_commit, place->slot, claim, word))
        return false;
    index_count(write->arena, write->lane, 1);
    return true;
}

bool store_insert(struct write *write, uint64_t word, struct place *place)
{
    uint64_t claim = slot_at_stage(word, STAGE_CLAIM, 0);

    if (!index_claim(write->arena, write->lane, place, claim))
        return false;
    if (without_twin(write, place, claim) && commit(write, place, claim, word))
        return true;
    if (!index_withdraw(write->arena, place, claim))
        clock_back_off(write->losses++);
    /* A count that damage has lowered hides the twin, except while our own claim raises it. */
    if (++write->withdrawals % WITHDRAWALS_BEFORE_REPAIR == 0)
        index_count_overflow(write->arena, place, 1);
    return false;
}

FAST_PATH bool store_insert_chunk(struct write *write, uint64_t word, struct place *place)
{
    uint64_t claim = slot_at_stage(word, STAGE_CLAIM, 0);

    while (
        (place_pin(write->arena, write->lane, place) && place_claim(write->arena, place, claim)) ||
        index_claim(write->arena, write->lane, place, claim)) {
        if (commit(write, place, claim, word))
            return true;
        index_withdraw(write->arena, place, claim);
    }
    return false;
}
