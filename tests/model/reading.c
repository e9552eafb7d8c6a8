/* Models store/read.c, store/plain.h and store/scan.c. */
#include "calls.h"
#include "protocol.h"

static bool confirm_expired(struct snapshot found, enum reader reader)
{
    if (found.word & SLOT_DEAD || !GUARD(EXPIRY_MARKED))
        return snapshot_unchanged(found);
    if (reader == WITH_HOLDS)
        return CALL(snapshot_unchanged(found)) && CALL(index_mark_unpinned(found)) &&
               snapshot_intact();
    return CALL(snapshot_pin(found)) && index_change(found, found.word | SLOT_DEAD, NO_WRITE);
}

/* store_read(), and then store_warm(). */
void call_get(word key, word reader)
{
    RETRY
    {
        struct snapshot found = CALL(snapshot_find(key));

        if (!is_expired(found)) {
            answer(record_value(found.record));
            if (found.word && reader == WITH_GUEST_LANE)
                index_warm(found);
            return;
        }
        if (CALL(confirm_expired(found, reader))) {
            note(reported, found.record);
            return;
        }
    }
}

/* store_read_plain(). Where that gives AGAIN, this gives no answer. */
void call_get_plain(word key, word unused)
{
    struct place place = {.key = key, .shape = index_shape()};

    (void)unused;
    place.spot = CALL(plain_home(place));
    if (!place.spot.segment)
        return;

    word matches = bucket_match(place.spot, 0);
    if (!matches) {
        if (!GUARD(PLAIN_MISS_CHECKS_SHAPE) || shape_holds(place.shape))
            answer(ABSENT);
        return;
    }
    place.slot = __builtin_ctz(matches);

    word slot = load_slot(place);
    if (!slot || slot_stage(slot) != STAGE_NONE)
        return;
    load_version(slot);
    if (load_slot(place) != slot || (GUARD(PLAIN_HIT_CHECKS_SHAPE) && !shape_holds(place.shape)))
        return;

    word record = load_record(slot);
    if (record_key(record) == key && snapshot_intact())
        answer(record_value(record));
}

/* ---- Scanning. No two keys have the same prefix. ---- */

struct search {
    word first, last; /* Hashes. */
    word least;       /* The key with the least hash among those, or KEYS. */
};

static word last_in_part(word hash, word parts)
{
    while (hash + 1 < HASHES && page_of(hash + 1, parts) == page_of(hash, parts))
        hash++;
    return hash;
}

static word route_last_hash(word shape, word hash)
{
    struct route route = CALL(route_of(shape, hash));
    word last = HASHES - 1;

    if (route.first != generation_of(shape) && GUARD(SCAN_STOPS_AT_FRONTIER))
        last = last_in_part(hash, table_pages(generation_of(shape)));
    for (unsigned table = 0; table <= route.draining; table++) {
        word end = last_in_part(hash, table_pages(route.first + table));

        last = end < last ? end : last;
    }
    return last;
}

static word consider(struct search search, struct place place)
{
    struct snapshot found = snapshot_take(place);
    word key = record_key(found.record), hash = setting.hashes[key];

    if (!found.word || slot_stage(found.word) != STAGE_NONE || hash < search.first ||
        hash > search.last || (search.least < KEYS && setting.hashes[search.least] < hash))
        return search.least;
    return key;
}

static word search_table(struct search search, word shape, word generation)
{
    struct place place = {CALL(home_find(generation, search.first)), .shape = shape};

    for (word bits = place.spot.segment ? bucket_match(place.spot, 0) : 0; bits; bits &= bits - 1) {
        place.slot = __builtin_ctz(bits);
        search.least = CALL(consider(search, place));
    }
    return search.least;
}

static struct search search_run(word first)
{
    RETRY
    {
        word shape = index_shape();
        struct search search = {first, CALL(route_last_hash(shape, first)), KEYS};
        struct route route = CALL(route_of(shape, first));

        for (unsigned table = 0; table <= route.draining; table++)
            search.least = CALL(search_table(search, shape, route.first + table));
        if (!GUARD(SCAN_CHECKS_SHAPE) || shape_holds(shape))
            return search;
    }
}

/* next_key(), again and again. Whether a key is then listed is an ordinary lookup. */
void call_scan(word no_key, word unused)
{
    word first = 0;

    (void)no_key, (void)unused;
    LOOP(first)
    {
        if (first == HASHES)
            break;

        struct search search = CALL(search_run(first));
        if (search.least < KEYS)
            scan_give(search.least);
        first = 1 + (search.least < KEYS ? setting.hashes[search.least] : search.last);
    }
    scan_end();
}
