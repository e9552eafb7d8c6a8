#include "index/move.h"

#include "index/index.h"

/* Finds the slot of a hash that holds exactly this word. */
static bool find_word(struct arena *arena, uint64_t hash, uint64_t word, struct place *place)
{
    struct probe probe;

    for (probe_start(&probe, arena, hash, place); probe_next(&probe, arena);)
        if (shared_acquire(place->slot) == word && shape_holds(arena, place->shape))
            return true;
    return false;
}

/* The key's word, with the warmth that its mover noted. A later move of that lane's loses it. */
static uint64_t word_after(const struct arena *arena, uint64_t moved)
{
    uint64_t word = slot_as_read(moved);
    uint64_t noted =
        shared_load(&lane_at(arena, slot_lane(moved) % arena->layout.lanes)->moving_word);

    return slot_same(word, noted) ? noted : word;
}

/*
 * The overflow counts of the old page are left as they are, since it is about to go. If the shape
 * has changed, the page was found empty, and there is nothing left to do.
 */
void move_finish(struct arena *arena, const struct place *old, uint64_t moved)
{
    uint64_t copy = slot_at_stage(moved, STAGE_COPY, slot_lane(moved));
    struct place new;

    if (find_word(arena, old->hash, copy, &new) && new.shape == old->shape)
        (void)shared_cas(move_help_commit, new.slot, copy, word_after(arena, moved));
    if (!arena_truncated(arena))
        (void)shared_cas(move_help_clear, old->slot, moved, 0);
}

void move_help(struct arena *arena, struct lane *lane, const struct place *old, uint64_t moved)
{
    struct spot new;

    if (!home_find(arena, generation_of(old->shape) + 1, old->hash, &new))
        return;
    lane_pin(lane, PIN_OLD_PAGE, old->spot.segment);
    lane_pin(lane, PIN_PAGE, new.segment);
    if (index_shape(arena) == old->shape)
        move_finish(arena, old, moved);
}

/* With the record pinned, the mover's lane cannot make this same copy a second time. */
static void help_unpinned(struct arena *arena, struct lane *lane, const struct place *old,
                          uint64_t moved)
{
    lane_pin(lane, PIN_OTHER, segment_of(arena, slot_location(moved)));
    if (shared_acquire(old->slot) == moved)
        move_help(arena, lane, old, moved);
    lane_unpin(lane, PIN_OTHER);
}

bool move_key(struct arena *arena, struct lane *lane, const struct place *old, uint64_t seen)
{
    unsigned number = lane_number(arena, lane);
    uint64_t word = shared_acquire(old->slot);
    uint64_t copy = slot_at_stage(seen, STAGE_COPY, number);
    uint64_t moved = slot_at_stage(seen, STAGE_MOVED, number);
    struct place new;

    if (slot_stage(word) == STAGE_MOVED && slot_same(slot_as_read(word), seen))
        help_unpinned(arena, lane, old, word);
    if (!slot_same(word, seen))
        return true;

    shared_store(move_note_hash, &lane->moving_hash, old->hash);
    shared_store(move_note_word, &lane->moving_word, word);
    /* After damage, both tables may name one page, which would never be empty. */
    if (!index_vacancy(arena, old->hash, PROBE_MAX, &new) ||
        new.spot.segment == old->spot.segment || !index_claim(arena, lane, &new, copy))
        return false;
    while (!shared_cas(move_mark, old->slot, word, moved)) {
        word = shared_load(old->slot);
        if (!slot_same(word, seen)) {
            index_withdraw(arena, &new, copy);
            return true;
        }
    }
    (void)shared_cas(move_commit, new.slot, copy, word);
    (void)shared_cas(move_clear, old->slot, moved, 0);
    return true;
}

/* The dead holder can mark nothing more, so a copy that no MOVED word needs will never be needed.
 */
void move_recover(struct arena *arena, struct lane *lane)
{
    uint64_t hash = shared_load(&lane->moving_hash), word = shared_load(&lane->moving_word);
    uint64_t copy = slot_at_stage(word, STAGE_COPY, lane_number(arena, lane));
    uint64_t moved = slot_at_stage(word, STAGE_MOVED, lane_number(arena, lane));
    struct place place;

    if (!word)
        return;
    if (find_word(arena, hash, moved, &place))
        move_help(arena, lane, &place, moved);
    while (find_word(arena, hash, copy, &place) && !arena_truncated(arena)) {
        if (place_pin(arena, lane, &place)) {
            index_withdraw(arena, &place, copy);
            break;
        }
    }
}
