/* Models index/pages.h, index/probe.[ch] and store/snapshot.[ch]. */
#include "protocol.h"

word table_pages(word generation)
{
    return number_of(load_table(&arena.pages[generation % 2]));
}

struct spot page_find(word generation, word page)
{
    if (page >= PAGES)
        return (struct spot){0};
    return (struct spot){number_of(load_table(&arena.directory[generation % 2][page])),
                         stamped(generation, page)};
}

struct spot home_find(word generation, word hash)
{
    return page_find(generation, page_of(hash, table_pages(generation)));
}

struct route route_of(word shape, word hash)
{
    word generation = generation_of(shape), frontier = number_of(shape);

    if (!frontier)
        return (struct route){generation, false};

    word page = page_of(hash, table_pages(generation));
    return (struct route){generation + (page + 1 < frontier), page + 1 == frontier};
}

struct probe {
    struct place place; /* Its shape is 0 until the walk has started. */
    word matches;
    word second; /* The generation of the table that is still to come, or 0. */
};

static struct probe probe_table(struct place place, word generation, word second)
{
    place.spot = CALL(home_find(generation, setting.hashes[place.key]));
    return (struct probe){place, place.spot.segment ? bucket_match(place.spot, 0) : 0, second};
}

static struct probe probe_start(word key)
{
    word shape = index_shape();
    struct route route = CALL(route_of(shape, setting.hashes[key]));
    struct place place = {.key = key, .shape = shape, .draining = route.draining};

    if (route.draining && !GUARD(OLD_PAGE_FIRST))
        return probe_table(place, route.first + 1, route.first);
    return probe_table(place, route.first, route.draining ? route.first + 1 : 0);
}

struct snapshot probe(word key, visitor *visit, const void *argument)
{
    struct probe walk = {0};

    LOOP(walk)
    {
        if (!walk.place.shape) {
            walk = probe_start(key);
        } else if (walk.matches) {
            struct place place = walk.place;

            place.slot = __builtin_ctz(walk.matches);
            walk.matches &= walk.matches - 1;

            struct snapshot found = visit(place, argument);
            if (found.word)
                return found;
        } else if (walk.second) {
            walk = probe_table(walk.place, walk.second, 0);
        } else if (!GUARD(MISS_CHECKS_SHAPE) || shape_holds(walk.place.shape)) {
            return NOTHING;
        } else {
            walk = (struct probe){0};
        }
    }
}

static struct snapshot at_location(struct place place, const void *location)
{
    word slot = slot_as_read(load_slot(place));

    if (slot_location(slot) == *(const word *)location &&
        (!GUARD(LOCATE_CHECKS_SHAPE) || shape_holds(place.shape)))
        return (struct snapshot){place, slot, 0};
    return NOTHING;
}

struct snapshot index_locate(word key, word location)
{
    return probe(key, at_location, &location);
}

static word snapshot_load(struct place place)
{
    RETRY
    {
        word loaded = load_slot(place), slot = slot_as_read(loaded);

        if (!slot || !shape_holds(place.shape))
            return 0;
        load_version(slot);
        if (!GUARD(SLOT_LOADED_AGAIN) || load_slot(place) == loaded)
            return !GUARD(HIT_CHECKS_SHAPE) || shape_holds(place.shape) ? slot : 0;
    }
}

struct snapshot snapshot_take(struct place place)
{
    RETRY
    {
        word slot = CALL(snapshot_load(place));

        if (!slot)
            return NOTHING;

        word record = load_record(slot);
        if (!GUARD(VERSION_CHECKED) || snapshot_intact())
            return (struct snapshot){place, slot, record};
    }
}

struct snapshot snapshot_match(struct place place)
{
    struct snapshot found = snapshot_take(place);

    return record_key(found.record) == place.key ? found : NOTHING;
}

static struct snapshot committed(struct place place, const void *unused)
{
    struct snapshot found = snapshot_match(place);

    (void)unused;
    return slot_stage(found.word) == STAGE_NONE ? found : NOTHING;
}

struct snapshot snapshot_find(word key)
{
    return probe(key, committed, NULL);
}

static bool snapshot_relocates(struct snapshot snapshot)
{
    return slot_same(index_locate(snapshot.place.key, slot_location(snapshot.word)).word,
                     snapshot.word);
}

static bool still_there(struct snapshot snapshot)
{
    return (CALL(slot_same(load_slot(snapshot.place), snapshot.word)) &&
            CALL(!GUARD(UNCHANGED_CHECKS_SHAPE) || shape_holds(snapshot.place.shape))) ||
           snapshot_relocates(snapshot);
}

bool snapshot_unchanged(struct snapshot snapshot)
{
    return CALL(still_there(snapshot)) && snapshot_intact();
}

bool snapshot_pin(struct snapshot snapshot)
{
    if (GUARD(RECORD_PINNED))
        lane_pin(PIN_KEY, slot_location(snapshot.word));
    return snapshot_unchanged(snapshot);
}

/* snapshot_standing(). */
bool is_expired(struct snapshot snapshot)
{
    return snapshot.record & RECORD_TIMED && load(&arena.struck);
}

struct spot plain_home(struct place place)
{
    struct route route = CALL(route_of(place.shape, setting.hashes[place.key]));

    if (route.draining && GUARD(PLAIN_SHUNS_DRAINING))
        return (struct spot){0};
    return home_find(route.first, setting.hashes[place.key]);
}
