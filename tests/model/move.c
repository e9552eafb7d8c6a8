/* Models index/move.c. */
#include "protocol.h"

static word at_stage(word slot, enum stage stage)
{
    return slot_at_stage(slot, stage, GUARD(MOVE_NAMES_LANE) ? own_lane : 0);
}

static struct snapshot holds_word(struct place place, const void *wanted)
{
    word slot = load_slot(place);

    if (slot == *(const word *)wanted &&
        (!GUARD(FIND_WORD_CHECKS_SHAPE) || shape_holds(place.shape)))
        return (struct snapshot){place, slot, 0};
    return NOTHING;
}

static struct snapshot find_word(word key, word slot)
{
    return probe(key, holds_word, &slot);
}

static word word_after(word moved)
{
    word slot = slot_as_read(moved), noted = load(&arena.lane[slot_lane(moved)].moving_word);

    return slot_same(slot, noted) ? noted : slot;
}

static void help_commit(struct place old, word moved)
{
    word copy = slot_at_stage(moved, STAGE_COPY, slot_lane(moved));
    struct snapshot new = CALL(find_word(old.key, copy));

    if (new.word && (new.place.shape == old.shape || !GUARD(FINISH_CHECKS_SHAPE))) {
        word slot = CALL(word_after(moved));

        cas_slot(new.place, copy, slot);
    }
}

void move_finish(struct place old, word moved)
{
    DO(help_commit(old, moved));
    cas_slot(old, moved, 0);
}

static bool pin_both(struct place old)
{
    struct spot new = CALL(home_find(generation_of(old.shape) + 1, setting.hashes[old.key]));

    if (!new.segment)
        return false;
    if (GUARD(HELPER_PINS_OLD_PAGE))
        lane_pin(PIN_OLD_PAGE, old.spot.segment);
    if (GUARD(HELPER_PINS_NEW_PAGE))
        lane_pin(PIN_PAGE, new.segment);
    return !GUARD(HELPER_CHECKS_SHAPE) || shape_holds(old.shape);
}

void move_help(struct place old, word moved)
{
    if (CALL(pin_both(old)))
        move_finish(old, moved);
}

static void help_unpinned(struct place old, word moved)
{
    if (GUARD(HELPER_PINS_RECORD))
        lane_pin(PIN_OTHER, slot_location(moved));
    if (CALL(!GUARD(HELPER_LOADS_AGAIN) || load_slot(old) == moved))
        DO(move_help(old, moved));
    lane_pin(PIN_OTHER, 0);
}

/* Swap 2. Gives the word that it has replaced, or 0 if the key has changed. */
static word mark_moved(struct place old, word slot)
{
    LOOP(slot)
    {
        if (cas_slot(old, slot, at_stage(slot, STAGE_MOVED)))
            return slot;

        word found = load_slot(old);
        if (!slot_same(found, slot))
            return 0;
        slot = found;
    }
}

void move_key(struct place old, word seen)
{
    word slot = load_slot(old), copy = at_stage(seen, STAGE_COPY);

    if (slot_stage(slot) == STAGE_MOVED && slot_same(slot_as_read(slot), seen) &&
        GUARD(DRAINER_HELPS))
        help_unpinned(old, slot);
    if (!slot_same(slot, seen))
        return;
    store_own(moving_key, old.key);
    store_own(moving_word, slot);

    struct place new = CALL(index_claim(CALL(index_vacancy(old.key)), copy));
    slot = CALL(mark_moved(old, slot));
    if (!slot) {
        cas_slot(new, copy, 0);
        return;
    }
    DO(cas_slot(new, copy, slot));
    cas_slot(old, at_stage(seen, STAGE_MOVED), 0);
}

static void finish_own(word key, word moved)
{
    struct snapshot found = CALL(find_word(key, moved));

    if (found.word)
        move_help(found.place, moved);
}

void move_recover(void)
{
    word key = load_own(moving_key), slot = load_own(moving_word);

    if (!slot)
        return;
    if (GUARD(RECOVERY_FINISHES_MOVE))
        DO(finish_own(key, at_stage(slot, STAGE_MOVED)));
    if (!GUARD(RECOVERY_WITHDRAWS_COPY))
        return;
    RETRY
    {
        struct snapshot copy = CALL(find_word(key, at_stage(slot, STAGE_COPY)));

        if (!copy.word)
            return;
        if (place_pin(copy.place)) {
            cas_slot(copy.place, copy.word, 0);
            return;
        }
    }
}
