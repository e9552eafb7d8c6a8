/*
 * Keys move between slots, but every table is in the order of the hashes' prefixes. So a scan goes
 * in that order, and its cursor is the last key's prefix:
 *
 *   63       16 15   10 9     0
 *   | prefix   | salt  | rank |
 *
 * Keys that share a prefix are given by rank, which is a second hash. Its salt is chosen, when the
 * scan reaches them, so that no two have the same rank. After a key that shares its prefix with no
 * other, all 16 bits are set.
 */
#include "store/scan.h"

#define RANKS_MAX 1024
#define SALT_MAX 62
#define TIE (~HASH_PREFIX)

_Static_assert(TIE == LARDER_CURSOR_LOW_BITS, "callers shorten cursors by these bits");

/* One search of the keys whose hashes are from `first` to `last`. They have one home bucket. */
struct search {
    struct arena *arena;
    uint64_t first, last;
    unsigned salt;  /* If not 0, the range is one prefix, and its keys are ordered by rank. */
    uint64_t after; /* Only keys whose cursors are greater count. */

    uint64_t least; /* The cursor of the first key, or 0. */
    void *bytes;    /* That key is copied here. */
    struct key key;
    bool shared;     /* Another key may have its prefix. */
    bool clash;      /* Two keys may have one rank. */
    bool spoiled;    /* The copy may be torn. */
    uint64_t *ranks; /* With a salt: a bit for each rank that has been met. */
};

static uint64_t cursor_of(const struct search *search, const struct record *record, uint64_t hash)
{
    if (!search->salt)
        return hash | TIE;
    return (hash & HASH_PREFIX) + (uint64_t)search->salt * RANKS_MAX +
           XXH3_64bits_withSeed(record->key, record->key_len, hash + search->salt) % RANKS_MAX;
}

static void consider(struct search *search, struct snapshot *snapshot)
{
    struct arena *arena = search->arena;
    const struct record *record = &snapshot->record;
    uint64_t hash, cursor;

    do {
        if (!snapshot_load(arena, snapshot) || snapshot->word & SLOT_TENTATIVE)
            return;
        hash = cursor = 0;
        if (record_decode(arena, slot_location(snapshot->word), &snapshot->record) &&
            record_space(record) == SPACE_KEYS) {
            READ_POINT();
            hash = arena_hash(arena, record->key, record->key_len);
            cursor = cursor_of(search, record, hash);
        }
    } while (!snapshot_intact(arena, snapshot));
    if (cursor <= search->after || hash < search->first || hash > search->last ||
        snapshot_cleared(arena, snapshot))
        return;

    if (search->salt) {
        search->clash |= search->ranks[cursor % RANKS_MAX / 64] >> cursor % 64 & 1;
        search->ranks[cursor % RANKS_MAX / 64] |= UINT64_C(1) << cursor % 64;
    }
    if (cursor > search->least - 1)
        search->shared |= cursor == search->least;
    else {
        search->least = cursor;
        search->shared = false;
        search->key = (struct key){search->bytes, record->key_len, hash, NULL};
        shared_read(search->bytes, record->key, record->key_len);
        search->spoiled = !snapshot_intact(arena, snapshot);
    }
}

/* Considers a bucket's keys of one class, or with CLASSES, all of them. */
static void search_bucket(struct search *search, uint64_t shape, struct bucket *bucket,
                          unsigned class)
{
    struct snapshot snapshot;

    snapshot.place.shape = shape;
    for (unsigned bits = bucket_occupied(bucket); bits; bits &= bits - 1) {
        snapshot.place.slot = &bucket->slot[__builtin_ctz(bits)];
        if (class == CLASSES || tag_class(slot_tag(shared_load(snapshot.place.slot))) == class)
            consider(search, &snapshot);
    }
}

/* The records are scattered, so prefetch those of a bucket that the scan will soon reach. */
static void prefetch_ahead(const struct arena *arena, struct spot spot)
{
    spot_step(arena, &spot, 2);
    for (unsigned i = 0; i < BUCKET_SLOTS; i++) {
        const unsigned char *record =
            arena_at(arena, slot_location(CMM_ACCESS_ONCE(spot.page[spot.at].slot[i])));

        __builtin_prefetch(record);
        __builtin_prefetch(record + CACHE_LINE);
    }
}

static void search_table(struct search *search, uint64_t shape, uint32_t generation)
{
    struct spot home;

    if (!home_find(search->arena, generation, search->first, &home)) {
        search->last = UINT64_MAX;
        return;
    }
    prefetch_ahead(search->arena, home);
    search_bucket(search, shape, &home.page[home.at], CLASSES);
    for (uint32_t counts = shared_load(&home.page[home.at].overflow); counts;) {
        unsigned class = (unsigned)__builtin_ctz(counts) / 4;
        struct spot spot = home;

        counts &= ~((uint32_t)OVERFLOW_MAX << 4 * class);
        for (unsigned step = 1; step < PROBE_MAX && bucket_overflow(&spot.page[spot.at], class);
             step++) {
            spot_step(search->arena, &spot, probe_stride(class));
            search_bucket(search, shape, &spot.page[spot.at], class);
        }
    }
}

/* Searches from search->first to the end of its bucket or, with a salt, of its prefix. */
static void search_run(struct search *search)
{
    struct arena *arena = search->arena;
    uint64_t ranks[RANKS_MAX / 64], shape;

    do {
        shape = index_shape(arena);
        search->last =
            search->salt ? search->first | TIE : route_last_hash(arena, shape, search->first);
        search->least = 0;
        search->clash = search->spoiled = false;
        search->ranks = search->salt ? memset(ranks, 0, sizeof ranks) : NULL;

        struct route route = route_of(arena, shape, search->first);
        for (unsigned table = 0; table <= route.draining; table++) {
            search_table(search, shape, route.first + table);
            shared_read_fence();
        }
    } while (search->spoiled || !shape_holds(arena, shape));
    search->ranks = NULL;
}

/* Finds the first key after a cursor, and moves the cursor to it. */
static bool next_key(struct search *search, uint64_t *cursor)
{
    search->after = *cursor;
    search->first = *cursor & HASH_PREFIX;
    search->salt = (*cursor & TIE) == TIE ? 0 : (*cursor & TIE) / RANKS_MAX;
    search->last = *cursor | TIE;
    search->least = 0;
    if ((*cursor & TIE) != TIE)
        search_run(search);
    while (!search->least) {
        if (search->last == UINT64_MAX)
            return false;
        search->first = search->last + 1;
        search->salt = 0;
        search_run(search);
    }
    if (search->shared && !search->salt) {
        search->first = search->least & HASH_PREFIX;
        do {
            search->salt++;
            search_run(search);
        } while (search->clash && search->salt < SALT_MAX);
    }
    *cursor = search->least ? search->least : search->last;
    return true;
}

/* An expired record stands for the key only if the key has not been touched since. */
static bool listed(struct arena *arena, const struct key *key, bool leases,
                   struct snapshot *snapshot)
{
    while (snapshot_find(arena, key, SPACE_KEYS, snapshot)) {
        enum standing standing = snapshot_standing(arena, snapshot);

        if (standing == STANDING_LIVE || (leases && standing != STANDING_CLEARED))
            return true;
        if (standing != STANDING_EXPIRED || snapshot_unchanged(arena, snapshot))
            break;
    }
    return false;
}

bool store_scan(struct arena *arena, uint64_t *cursor, bool leases, void *key,
                struct snapshot *snapshot)
{
    struct search search = {.arena = arena, .bytes = key};

    while (next_key(&search, cursor))
        if (search.least && listed(arena, &search.key, leases, snapshot))
            return true;
    return false;
}
