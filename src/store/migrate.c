#include "store/migrate.h"

#include "index/move.h"

#define BATCH 8 /* Buckets whose records are prefetched together. */

/* Zeroing this many buckets, or finding them empty, takes about as long as draining one. */
#define EMPTY_PER_DRAINED 32

struct drain {
    struct write *write;
    const struct migration *migration;
    struct spot page; /* In PIN_OLD_PAGE. */
};

/* Reads the hash of a slot's key. Returns false if no lookup would lead there, as after damage. */
static bool read_hash(const struct drain *drain, struct snapshot *snapshot)
{
    struct arena *arena = drain->write->arena;
    const struct record *record = &snapshot->record;

    if (!record_decode(arena, slot_location(snapshot->word), &snapshot->record))
        return false;
    READ_POINT();

    uint64_t hash = snapshot->place.hash = arena_hash(arena, record->key, record->key_len);
    return hash_tag(hash) == slot_tag(snapshot->word) &&
           hash_position(hash, drain->migration->pages) >> 64 ==
               (uint32_t)snapshot->place.shape - 1;
}

/*
 * Tries once to empty a slot. Returns false if the new page has no vacancy.
 *
 * A claim is ousted, and its writer tries again in the new table. So is a copy, which a stopped
 * mover has left from the last migration.
 */
static bool drain_slot(const struct drain *drain, uint64_t *slot)
{
    struct arena *arena = drain->write->arena;
    uint64_t word = shared_acquire(slot);
    struct snapshot snapshot;

    snapshot.place = (struct place){slot, .shape = drain->migration->shape, .spot = drain->page};
    if (slot_stage(word) >= STAGE_MOVED && slot_as_read(word)) {
        bool loaded = snapshot_load(arena, &snapshot),
             sound = loaded && read_hash(drain, &snapshot);

        if (snapshot.word != slot_as_read(word) || !shape_holds(arena, snapshot.place.shape) ||
            (loaded && !snapshot_intact(arena, &snapshot)))
            return true;
        if (sound)
            return move_key(arena, drain->write->lane, &snapshot.place, snapshot.word);
        if (arena_truncated(arena))
            return false;
    }
    if (word)
        (void)shared_cas(drain_oust, slot, word, 0);
    return true;
}

static bool drain_buckets(const struct drain *drain, uint32_t first, uint32_t count)
{
    const struct arena *arena = drain->write->arena;
    struct bucket *bucket = &drain->page.page[first], *end = bucket + count;

    for (const struct bucket *ahead = bucket; ahead < end; ahead++)
        for (unsigned bits = bucket_occupied(ahead); bits; bits &= bits - 1)
            __builtin_prefetch(
                arena_at(arena, slot_location(CMM_ACCESS_ONCE(ahead->slot[__builtin_ctz(bits)]))));
    for (; bucket < end; bucket++)
        for (unsigned bits = bucket_occupied(bucket); bits; bits &= bits - 1)
            if (!drain_slot(drain, &bucket->slot[__builtin_ctz(bits)]))
                return false;
    return true;
}

/* The first bucket from this one on that is not empty, or the page's end. */
static uint32_t first_occupied(const struct drain *drain, uint32_t at)
{
    while (at < page_buckets(drain->write->arena) && !bucket_occupied(&drain->page.page[at]))
        at++;
    return at;
}

/*
 * Drains the next buckets that nobody has taken on. After the last of those, it checks the whole
 * page for what stopped and dead drainers have left. Gives MIGRATED_ALL once the page is empty. It
 * then stays so, apart from claims that cannot commit.
 */
static enum migrated drain_some(struct drain *drain, int64_t *budget)
{
    struct arena *arena = drain->write->arena;
    uint64_t shape = drain->migration->shape;
    uint32_t buckets = page_buckets(arena), count = (uint32_t)MIN(*budget, BATCH);

    if (!page_find(arena, generation_of(shape), (uint32_t)shape - 1, &drain->page))
        return shape_holds(arena, shape) ? MIGRATED_NO_SPACE : MIGRATED_SOME;
    lane_pin(drain->write->lane, PIN_OLD_PAGE, drain->page.segment);
    if (index_shape(arena) != shape)
        return MIGRATED_SOME;

    uint32_t at = migration_ticket(arena, shape, count);
    if (at < buckets) {
        *budget -= count;
        return drain_buckets(drain, at, MIN(count, buckets - at)) ? MIGRATED_SOME
                                                                  : MIGRATED_NO_SPACE;
    }
    for (at = 0; (at = first_occupied(drain, at)) < buckets; --*budget) {
        if (*budget <= 0)
            return MIGRATED_SOME;
        if (!drain_buckets(drain, at, 1))
            return MIGRATED_NO_SPACE;
    }
    return MIGRATED_ALL;
}

static enum migrated step(struct write *write, int64_t *budget, unsigned keep)
{
    struct arena *arena = write->arena;
    struct migration now = migration_read(arena);
    struct drain drain = {write, &now, {0}};

    if (!now.new_pages)
        return MIGRATED_ALL;

    enum migrated drained = (uint32_t)now.shape ? drain_some(&drain, budget) : MIGRATED_ALL;
    if (drained != MIGRATED_ALL)
        return drained;
    *budget -= page_buckets(arena) / EMPTY_PER_DRAINED;

    enum install installed = migration_install(arena, write->lane, &now, keep);
    if (installed == INSTALL_DONE)
        migration_advance(arena, write->lane, &now);
    return installed == INSTALL_NO_SPACE ? MIGRATED_NO_SPACE : MIGRATED_SOME;
}

enum migrated store_migrate(struct write *write, uint64_t buckets, unsigned keep)
{
    enum migrated migrated = MIGRATED_SOME;

    for (int64_t budget = (int64_t)buckets; budget > 0 && migrated == MIGRATED_SOME; budget--)
        migrated = step(write, &budget, keep);
    lane_beat(write->lane);
    lane_unpin(write->lane, PIN_OLD_PAGE);
    lane_unpin(write->lane, PIN_PAGE);
    return migrated;
}
