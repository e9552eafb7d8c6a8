/* Models store/write.c, store/plain_write.h, log/cell.h, and their callers in types and reclaim. */
#include "calls.h"
#include "protocol.h"

static struct snapshot store_look(word key)
{
    RETRY
    {
        struct snapshot found = CALL(snapshot_find(key));

        if (!found.word) {
            lane_pin(PIN_KEY, 0);
            return NOTHING;
        }
        if (!CALL(snapshot_pin(found)))
            continue;
        if (!is_expired(found))
            return found;
        if (CALL(index_change(found, 0, ANY_VALUE)))
            note(reported, found.record);
    }
}

static bool write_put(struct snapshot found, word record, word basis)
{
    if (found.word)
        return index_change(found, log_append(record) | (found.word & SLOT_WARMTH), basis);

    struct place vacancy = CALL(index_vacancy(record_key(record)));
    return store_insert(vacancy, log_append(record));
}

void call_set(word key, word value)
{
    RETRY
    {
        if (write_put(CALL(store_look(key)), record_make(key, value), ANY_VALUE))
            return;
    }
}

void call_delete(word key, word unused)
{
    (void)unused;
    RETRY
    {
        struct snapshot found = CALL(store_look(key));

        if (!found.word)
            answer(ABSENT);
        if (!found.word || index_change(found, 0, record_value(found.record)))
            return;
    }
}

/* ---- The fast path of a set ---- */

static void plain_insert(struct place home, word slot)
{
    struct place place = CALL(spot_vacancy(home));
    word claim = slot_at_stage(slot, STAGE_CLAIM, 0);

    if (place.slot == SLOTS || !cas_slot(place, 0, claim))
        return;
    if (!CALL((!GUARD(PLAIN_INSERT_IS_ALONE) ||
               !(bucket_match(place.spot, 0) & ~(1 << place.slot))) &&
              (!GUARD(PLAIN_INSERT_CHECKS_SHAPE) || shape_holds(place.shape)) &&
              publish(place, claim, slot, ABSENT)))
        cas_slot(place, claim, 0);
}

/* Gives the slot's word, or 0. */
static word plain_look(struct place place)
{
    word slot = load_slot(place);

    if (!slot || slot_stage(slot) != STAGE_NONE)
        return 0;
    lane_pin(PIN_KEY, slot_location(slot));
    if ((GUARD(PLAIN_LOOK_LOADS_AGAIN) && load_slot(place) != slot) ||
        (GUARD(PLAIN_LOOK_CHECKS_SHAPE) && !shape_holds(place.shape)))
        return 0;
    return record_key(load_record(slot)) == place.key ? slot : 0;
}

/* store_put_plain(). Where that leaves the key to the general path, this does nothing. */
void call_set_plain(word key, word value)
{
    struct place place = {.key = key, .shape = index_shape()};

    place.spot = CALL(plain_home(place));
    if (!place.spot.segment || !place_pin(place))
        return;

    word location = log_append(record_make(key, value)), matches = bucket_match(place.spot, 0);
    if (!matches) {
        plain_insert(place, location);
        return;
    }
    place.slot = __builtin_ctz(matches);

    word seen = CALL(plain_look(place));
    if (seen)
        publish(place, seen, location, ANY_VALUE);
}

/* ---- Writes that rest on a cell's value ---- */

/* Gives the record as a copy of it should be. */
static word cell_freeze(word slot)
{
    RETRY
    {
        word seen = load_record(slot);

        if (seen & RECORD_FROZEN ||
            cas(&arena.record[slot_location(slot)], seen, seen | RECORD_FROZEN))
            return seen & ~RECORD_FROZEN;
    }
}

static word store_freeze(struct snapshot found, bool guard)
{
    return found.record & RECORD_CELL && guard ? CALL(cell_freeze(found.word))
                                               : found.record & ~RECORD_FROZEN;
}

static bool cell_add(word slot)
{
    RETRY
    {
        word seen = load_record(slot);

        if (seen & RECORD_FROZEN && GUARD(ADD_HEEDS_FROZEN))
            return false;
        if (cas_cell(slot, seen))
            return true;
    }
}

/* The key must exist. */
void call_incr(word key, word unused)
{
    (void)unused;
    RETRY
    {
        struct snapshot found = CALL(store_look(key));

        if (!found.word || (found.record & RECORD_CELL && CALL(cell_add(found.word))))
            return;

        word record = store_freeze(found, GUARD(INCR_FREEZES));
        if (write_put(found, (record + 1) | RECORD_CELL, record_value(record)))
            return;
    }
}

/* store_add_plain(). Where that leaves the key to the general path, this does nothing. */
void call_incr_plain(word key, word unused)
{
    struct place place = {.key = key, .shape = index_shape()};

    (void)unused;
    place.spot = CALL(plain_home(place));

    word matches = place.spot.segment ? bucket_match(place.spot, 0) : 0;
    if (!matches)
        return;
    place.slot = __builtin_ctz(matches);

    word slot = CALL(plain_look(place));
    if (slot && CALL(load_record(slot) & RECORD_CELL))
        cell_add(slot);
}

/* Takes the deadline away. */
void call_touch(word key, word unused)
{
    (void)unused;
    RETRY
    {
        struct snapshot found = CALL(store_look(key));

        if (!found.word)
            return;

        word record = store_freeze(found, GUARD(TOUCH_FREEZES));
        if (CALL(write_put(found, record & ~RECORD_TIMED, record_value(record)))) {
            note(renewed, record);
            return;
        }
    }
}

/* clean_record(), and move(). */
void call_clean(word no_key, word location)
{
    (void)no_key;
    if (!segment_take(location))
        return;

    word key = CALL(record_key(load_record(location)));
    RETRY
    {
        struct snapshot found = CALL(index_locate(key, location));

        if (!found.word)
            break;
        found.record = load_record(location);

        word record = store_freeze(found, GUARD(CLEANER_FREEZES));
        if (CALL(write_put(found, record, record_value(record))))
            break;
    }
    expect_unused(location);
}
