#include "store/read.h"

#include <sys/param.h>

#include "store/write.h"

/*
 * Before a reader reports an item expired, it must change the slot. Otherwise a touch that saw the
 * item live, and was stopped, could bring it back. If no lane is free for removing the item,
 * marking its slot dead will do.
 */
static bool confirm_expired(struct arena *arena, const struct key *key, struct snapshot *snapshot)
{
    struct write write;

    if (store_try_begin(&write, arena, key)) {
        bool live = store_look(&write);

        store_end(&write);
        return !live;
    }
    return shared_cas(read_mark_dead, snapshot->place.slot, snapshot->word,
                      snapshot->word | SLOT_DEAD) &&
           snapshot_intact(arena, snapshot);
}

bool store_read(struct arena *arena, const struct key *key, bool only_look,
                struct snapshot *snapshot)
{
    while (snapshot_find(arena, key, false, snapshot)) {
        enum standing standing = snapshot_standing(arena, snapshot);

        if (standing != STANDING_EXPIRED)
            return standing == STANDING_LIVE;
        if (only_look || arena->read_only ? snapshot_unchanged(arena, snapshot)
                                          : confirm_expired(arena, key, snapshot))
            return false;
    }
    return false;
}

static bool scan_slot(struct arena *arena, bool leases, void *key, struct snapshot *snapshot)
{
    while (snapshot_take(arena, snapshot) && !(snapshot->word & SLOT_TENTATIVE) &&
           !record_is_chunk(&snapshot->record)) {
        enum standing standing = snapshot_standing(arena, snapshot);

        if (standing == STANDING_LIVE || (leases && standing != STANDING_CLEARED)) {
            shared_read(key, snapshot->record.key, snapshot->record.key_len);
            if (snapshot_intact(arena, snapshot))
                return true;
        } else if (standing != STANDING_EXPIRED || snapshot_unchanged(arena, snapshot)) {
            break;
        }
    }
    return false;
}

/*
 * The records are scattered, so prefetch them ahead of the scan: one for each slot just passed. A
 * whole bucket's records at once would be more loads than the processor can have under way.
 */
static void prefetch_ahead(const struct arena *arena, const uint64_t *slot, uint64_t passed)
{
    const size_t distance = 2 * CACHE_LINE / sizeof *slot;
    const uint64_t *ahead = slot + distance;

    /* Past the end of a page, there may be no more of the table. */
    if ((uintptr_t)ahead % 4096 < distance * sizeof *slot)
        return;
    for (const uint64_t *at = ahead + 1 - MIN(passed, distance); at <= ahead; at++) {
        const unsigned char *record = arena_at(arena, slot_location(CMM_ACCESS_ONCE(*at)));

        __builtin_prefetch(record);
        __builtin_prefetch(record + CACHE_LINE);
        __builtin_prefetch(record + 2 * CACHE_LINE);
    }
}

/* A key never changes its slot, so a key that exists throughout a scan is met exactly once. */
bool store_scan(struct arena *arena, uint64_t *position, bool leases, void *key,
                struct snapshot *snapshot)
{
    for (uint64_t last = *position; (snapshot->place.slot = index_walk(arena, position));
         last = *position) {
        prefetch_ahead(arena, snapshot->place.slot, *position - last);
        if (scan_slot(arena, leases, key, snapshot))
            return true;
    }
    return false;
}

/* The copy needs no snapshot_intact(): a torn one would not have this hash. */
bool store_key_of(struct arena *arena, uint64_t hash, void *key, size_t *key_len)
{
    struct probe probe;
    struct snapshot snapshot;

    for (probe_start(&probe, arena, hash); probe_next(&probe, arena);) {
        snapshot.place = probe.place;
        if (!snapshot_take(arena, &snapshot))
            continue;
        *key_len = snapshot.record.key_len;
        shared_read(key, snapshot.record.key, *key_len);
        if (arena_hash(arena, key, *key_len) == hash)
            return true;
    }
    return false;
}

/* The slot may by now be another key's, with the same word. That key then gains a hit. */
void store_warm_slowly(struct arena *arena, uint64_t *slot, uint64_t word)
{
    if (arena->read_only)
        return;

    uint64_t state = segment_state(arena, segment_of(arena, slot_location(word)));
    unsigned warmth = WARMTH_READ | policy_use(arena, slot_warmth(word) & WARMTH_HEAT, state);
    if (warmth != slot_warmth(word))
        index_warm(slot, word, warmth);
}
