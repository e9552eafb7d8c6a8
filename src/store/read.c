#include "store/read.h"

#include "store/overlay.h"
#include "store/write.h"

/*
 * Before a reader reports an item expired, it must change the slot. Otherwise a touch that saw the
 * item live, and was stopped, could bring it back. Marking the slot dead will do. That takes a
 * guest lane or, failing that, a hold on the page.
 */
static bool mark_expired(struct arena *arena, struct snapshot *snapshot)
{
    if (snapshot->word & SLOT_DEAD)
        return snapshot_unchanged(arena, snapshot);

    struct lane *guest = lane_try_guest(arena);
    if (!guest)
        return snapshot_unchanged(arena, snapshot) &&
               index_mark_unpinned(arena, &snapshot->place, snapshot->word) &&
               snapshot_intact(arena, snapshot);

    bool marked =
        snapshot_pin(arena, guest, PIN_KEY, snapshot) &&
        index_change(arena, guest, &snapshot->place, &snapshot->word, snapshot->word | SLOT_DEAD);
    lane_release(guest);
    return marked;
}

/* Removes the item or, if no lane is free for that, marks it. */
static bool confirm_expired(struct arena *arena, const struct key *key, struct snapshot *snapshot)
{
    struct write write;

    if (!store_try_begin(&write, arena, key))
        return mark_expired(arena, snapshot);

    bool live = store_look(&write);
    store_end(&write);
    return !live;
}

bool store_read(struct arena *arena, const struct key *key, bool only_look,
                struct snapshot *snapshot)
{
    if (caa_unlikely(key->overlay))
        return overlay_read(arena, key->overlay, snapshot);
    while (snapshot_find(arena, key, SPACE_KEYS, snapshot)) {
        enum standing standing = snapshot_standing(arena, snapshot);

        if (standing != STANDING_EXPIRED)
            return standing == STANDING_LIVE;
        if (only_look || arena->read_only ? snapshot_unchanged(arena, snapshot)
                                          : confirm_expired(arena, key, snapshot))
            return false;
    }
    return false;
}

bool store_read_stale(struct arena *arena, const struct key *key, struct snapshot *snapshot,
                      uint64_t *expired)
{
    *expired = 0;
    if (caa_unlikely(key->overlay))
        return overlay_read(arena, key->overlay, snapshot);
    while (snapshot_find(arena, key, SPACE_KEYS, snapshot)) {
        enum standing standing = snapshot_standing(arena, snapshot);

        if (standing == STANDING_LEASED)
            return (*expired = snapshot->record.field[FIELD_STALE_SINCE]);
        if (standing != STANDING_EXPIRED)
            return standing == STANDING_LIVE;
        if (arena->read_only ? snapshot_unchanged(arena, snapshot) : mark_expired(arena, snapshot))
            return !record_is_stub(&snapshot->record) &&
                   (*expired = snapshot->record.field[FIELD_DEADLINE]);
    }
    return false;
}

/* The copy needs no snapshot_intact(): a torn one would not have this hash. */
bool store_key_of(struct arena *arena, uint64_t hash, void *key, size_t *key_len)
{
    struct probe probe;
    struct snapshot snapshot;

    for (probe_start(&probe, arena, hash, &snapshot.place); probe_next(&probe, arena);) {
        if (!snapshot_take(arena, &snapshot) || record_is_locks(&snapshot.record))
            continue;
        *key_len = snapshot.record.key_len;
        shared_read(key, snapshot.record.key, *key_len);
        if (arena_hash(arena, key, *key_len) == hash)
            return true;
    }
    return false;
}

/* The slot may by now be another key's, with the same word. That key then gets the warmth. */
void store_set_warmth(struct arena *arena, const struct place *place, uint64_t word,
                      unsigned warmth)
{
    struct lane *guest = lane_try_guest(arena);

    if (guest) {
        index_warm(arena, guest, place, word, warmth);
        lane_release(guest);
    }
}

void store_warm_slowly(struct arena *arena, uint64_t *slot, uint64_t word, uint64_t shape,
                       uint32_t page)
{
    /* A transaction's private version has no slot. */
    if (arena->read_only || !word)
        return;

    unsigned warmth = WARMTH_READ | store_rewarm(arena, word);
    if (warmth != slot_warmth(word))
        store_set_warmth(arena, &(struct place){slot, .shape = shape, .spot.segment = page}, word,
                         warmth);
}
