#include "index/index.h"

#include "index/migration.h"
#include "index/move.h"

void index_count_overflow(const struct arena *arena, const struct place *place, int change)
{
    unsigned class = tag_class(hash_tag(place->hash));
    struct spot spot = place->spot;

    for (unsigned step = 0; step < place->step; step++) {
        uint64_t seen, count;

        spot_step(arena, &spot, -probe_stride(class));
        do {
            seen = shared_load(&spot.page[spot.at].word);
            count = seen >> 4 * class & OVERFLOW_MAX;
        } while (count != OVERFLOW_MAX && (count || change > 0) &&
                 !shared_cas(index_overflow, &spot.page[spot.at].word, seen,
                             seen + ((uint64_t)change << 4 * class)));
    }
}

bool index_vacancy(struct arena *arena, uint64_t hash, unsigned steps, struct place *place)
{
    do {
        place->hash = hash;
        place->shape = index_shape(arena);

        struct route route = route_of(arena, place->shape, hash);
        place->draining = route.draining;
        if (home_find(arena, route.first + route.draining, hash, &place->spot) &&
            spot_vacancy(arena, steps, place))
            return true;
    } while (!shape_holds(arena, place->shape));
    return false;
}

bool index_claim(struct arena *arena, struct lane *lane, struct place *place, uint64_t word)
{
    while (!place_pin(arena, lane, place) || !place_claim(arena, place, word))
        if (!index_vacancy(arena, place->hash, PROBE_MAX, place))
            return false;
    return true;
}

bool index_withdraw(const struct arena *arena, const struct place *place, uint64_t word)
{
    bool withdrawn = shared_cas(index_withdraw, place->slot, word, 0);

    index_count_overflow(arena, place, -1);
    return withdrawn;
}

/*
 * While a page drains, a key's new slot may be found before its old one is empty. Readers still
 * believe the old one, so the search for the record starts there again, and ends any move first.
 */
bool index_change_slowly(struct arena *arena, struct lane *lane, struct place *place,
                         uint64_t *seen, uint64_t word)
{
    while (index_locate(arena, place->hash, slot_location(*seen), place)) {
        if (!place_pin(arena, lane, place))
            continue;

        uint64_t found = shared_load(place->slot);
        if (slot_stage(found) == STAGE_MOVED && slot_location(found) == slot_location(*seen)) {
            move_help(arena, lane, place, found);
            return false;
        }
        if (slot_location(found) != slot_location(*seen) || slot_stage(found) == STAGE_COPY)
            continue;
        if (!slot_same(found, *seen))
            return false;
        if (word && found != *seen)
            word = slot_with_warmth(word, slot_warmth(found));
        *seen = found;
        if (shared_cas(index_change, place->slot, found, word))
            return true;
    }
    return false;
}

/*
 * Marks the slot, or ends its move. Both of the hash's pages are held, but the record is not
 * pinned. So a caller that is stopped here relies on no other key getting the same slot, tag and
 * location.
 */
static bool mark_held(struct arena *arena, const struct place *place, uint64_t seen)
{
    struct place first;

    if (!index_locate(arena, place->hash, slot_location(seen), &first))
        return false;

    uint64_t found = shared_acquire(first.slot);
    if (index_shape(arena) != place->shape)
        return false;
    if (slot_stage(found) == STAGE_MOVED && slot_location(found) == slot_location(seen))
        move_finish(arena, &first, found);
    return slot_same(found, seen) &&
           shared_cas(index_mark_unpinned, first.slot, found, found | SLOT_DEAD);
}

bool index_mark_unpinned(struct arena *arena, const struct place *place, uint64_t seen)
{
    struct route route = route_of(arena, place->shape, place->hash);
    struct spot spots[2];
    unsigned held = 0;

    while (held <= route.draining &&
           home_find(arena, route.first + held, place->hash, &spots[held]) &&
           page_hold(arena, spots[held].segment, place->shape))
        held++;

    bool marked = held > route.draining && index_shape(arena) == place->shape &&
                  mark_held(arena, place, seen);
    while (held-- > 0)
        page_let_go(arena, spots[held].segment);
    return marked;
}
