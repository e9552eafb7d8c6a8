/* Models index/index.[ch] and store/insert.c. */
#include "protocol.h"

bool place_pin(struct place place)
{
    if (GUARD(PAGE_PINNED))
        lane_pin(PIN_PAGE, place.spot.segment);
    return !GUARD(PIN_CHECKS_SHAPE) || shape_holds(place.shape);
}

/* The slot is SLOTS if there is none. The claim finds out whether it is still empty. */
struct place spot_vacancy(struct place place)
{
    place.slot = place.spot.segment ? __builtin_ctz(~(unsigned)bucket_match(place.spot, 0)) : SLOTS;
    return place;
}

struct place index_vacancy(word key)
{
    RETRY
    {
        struct place place = {.key = key, .shape = index_shape()};
        struct route route = CALL(route_of(place.shape, setting.hashes[key]));

        place.draining = route.draining;
        place.spot = CALL(home_find(route.first + route.draining, setting.hashes[key]));
        place = spot_vacancy(place);
        if (place.slot < SLOTS)
            return place;
        if (shape_holds(place.shape))
            scenario_misfits();
    }
}

struct place index_claim(struct place place, word slot)
{
    LOOP(place)
    {
        if (CALL(place_pin(place) && cas_slot(place, 0, slot)))
            return place;
        place = index_vacancy(place.key);
    }
}

static bool swap(struct place place, word seen, word slot, word basis)
{
    return basis == NO_WRITE ? cas_slot(place, seen, slot) : publish(place, seen, slot, basis);
}

static bool index_change_slowly(word key, word seen, word slot, word basis)
{
    RETRY
    {
        struct snapshot located = CALL(index_locate(key, slot_location(seen)));
        struct place place = located.place;

        if (!located.word)
            return false;
        if (!place_pin(place))
            continue;

        word found = load_slot(place);
        if (slot_location(found) != slot_location(seen) || slot_stage(found) == STAGE_COPY)
            continue;
        if (slot_stage(found) == STAGE_MOVED) {
            if (GUARD(WRITER_HELPS))
                move_help(place, found);
            return false;
        }
        if (!slot_same(found, seen))
            return false;
        if (swap(place, found, slot ? (slot & ~SLOT_WARMTH) | (found & SLOT_WARMTH) : 0, basis))
            return true;
    }
}

bool index_change(struct snapshot old, word slot, word basis)
{
    bool searches_again = old.place.draining && GUARD(CHANGE_SEARCHES_AGAIN);

    return CALL(!searches_again && place_pin(old.place) &&
                swap(old.place, old.word, slot, basis)) ||
           index_change_slowly(old.place.key, old.word, slot, basis);
}

void index_warm(struct snapshot seen)
{
    if (!GUARD(WARMING_PINS) || place_pin(seen.place))
        cas_slot(seen.place, seen.word, seen.word | SLOT_WARMTH);
}

/* ---- Marking with no lane ---- */

static bool mark_held(struct snapshot seen)
{
    struct snapshot first = CALL(index_locate(seen.place.key, slot_location(seen.word)));

    if (!first.word)
        return false;

    word found = load_slot(first.place);
    if ((GUARD(MARK_CHECKS_SHAPE) ? index_shape() : first.place.shape) != seen.place.shape)
        return false;
    if (slot_stage(found) == STAGE_MOVED && slot_location(found) == slot_location(seen.word) &&
        GUARD(MARKER_HELPS))
        move_finish(first.place, found);
    return slot_same(found, seen.word) && cas_slot(first.place, found, found | SLOT_DEAD);
}

/* Gives the segment that it has held, or 0. */
static word hold_home(word generation, struct place place)
{
    word segment = CALL(home_find(generation, setting.hashes[place.key]).segment);

    return segment && page_hold(segment, place.shape) ? segment : 0;
}

bool index_mark_unpinned(struct snapshot seen)
{
    struct route route = CALL(route_of(seen.place.shape, setting.hashes[seen.place.key]));
    word segments[2];
    unsigned held = 0;

    if (!GUARD(MARKER_HOLDS))
        return mark_held(seen);
    while (held <= route.draining &&
           (segments[held] = CALL(hold_home(route.first + held, seen.place))))
        held++;

    bool marked = CALL(held > route.draining && shape_holds(seen.place.shape) && mark_held(seen));
    while (held-- > 0)
        DO(page_let_go(segments[held]));
    return marked;
}

/* ---- Inserting ---- */

/* Finds something if the insert, whose claim is given, must give way. */
static struct snapshot meet_twin(struct place place, const void *claim)
{
    const struct snapshot *own = claim;

    RETRY
    {
        if (CALL(load_slot(place) == own->word))
            return NOTHING;

        struct snapshot twin = CALL(snapshot_match(place));
        if (!twin.word)
            return NOTHING;
        if (slot_stage(twin.word) == STAGE_NONE || load_slot(own->place) != own->word)
            return twin;
        if (!GUARD(TWIN_OUSTED))
            return NOTHING;
        if (GUARD(TWIN_PINNED))
            lane_pin(PIN_OLD_PAGE, place.spot.segment);
        if (GUARD(TWIN_PIN_CHECKS_SHAPE) && !shape_holds(own->place.shape))
            return twin;
        if (cas_slot(place, twin.word, 0))
            return NOTHING;
    }
}

static bool without_twin(struct snapshot claim)
{
    return !GUARD(TWIN_SOUGHT) || !probe(claim.place.key, meet_twin, &claim).word;
}

static bool commit(struct snapshot claim, word slot)
{
    return (!GUARD(COMMIT_CHECKS_SHAPE) || shape_holds(claim.place.shape)) &&
           publish(claim.place, claim.word, slot, ABSENT);
}

bool store_insert(struct place vacancy, word slot)
{
    struct snapshot claim = {.word = slot_at_stage(slot, STAGE_CLAIM, 0)};

    claim.place = CALL(index_claim(vacancy, claim.word));
    if (CALL(CALL(without_twin(claim)) && commit(claim, slot)))
        return true;
    cas_slot(claim.place, claim.word, 0);
    return false;
}
