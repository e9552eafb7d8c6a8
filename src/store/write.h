/*
 * The steps of a write that holds a lane and has been given space: finding the key, and changing
 * its slot with one compare-and-swap. reclaim/write.h gets the lane and the space.
 */
#ifndef STORE_WRITE_H
#define STORE_WRITE_H

#include "counters/counters.h"
#include "store/snapshot.h"

/* How the writes of a rebuild, or of a restore, find space in the arena that they are filling. */
struct filling {
    bool evicts; /* Evict as usual. Otherwise clean nothing, and use nearly all the space. */

    /* Called, unless NULL, for each full segment. Any status but LARDER_OK ends the write. */
    enum larder_status (*step)(void *arg, size_t bytes);
    void *arg;
};

/* Where a value comes from. Only a copy, which can be computed again, starts on probation. */
enum origin {
    ORIGIN_ORIGINAL, /* Perhaps the only record of it: a lock, a counter, a collection. */
    ORIGIN_SET,      /* A copy if this thread has just missed the key. */
    ORIGIN_COPY,     /* It can be computed again: a lease, or what fills one. */
};

struct write {
    struct arena *arena;
    struct lane *lane;
    struct key key;
    uint32_t epoch;

    /* The caller may set these after beginning. */
    bool shrinks;       /* The write does not grow the data, so it may use the reserve. */
    bool keeps_expired; /* store_look() leaves an expired item for write_put() to replace. */
    bool uncounted;     /* The write changes nothing that users see, so it is not counted. */
    bool optional;      /* It gives LARDER_BUSY rather than wait for another writer. */
    bool promotes;      /* It only brings a value back, so it evicts none that could be spilled. */
    const struct filling *filling;
    struct larder_eviction *eviction; /* The caller's, or NULL. */
    enum origin origin;
    enum space space;

    /* Set by store_look(). */
    bool occupied; /* The key has a slot. If it is not live, a lease or an expired item has it. */
    enum standing standing;

    /* `queued`: the queue is chosen. `unpinned`: PIN_KEY has been released once to find space. */
    bool queued, unpinned;
    bool copy; /* Decided with the queue: its record gets OPTION_COPY. */
    unsigned queue, losses, withdrawals;

    bool appended;       /* It has written a record for its key, which may have lost a race. */
    bool cleaning;       /* It is removing others' keys, so it may not spend long on any one. */
    uint64_t last_chunk; /* The location of the last chunk that it has written. */
    unsigned marked;     /* How many chunks it has marked dead. */

    struct snapshot found; /* Pinned, so it needs no validating. */
};

static inline bool write_may_evict(const struct write *write)
{
    return !write->eviction || !write->eviction->forbidden;
}

/* Starts loading what a write of a key will need. */
void store_prefetch_for_write(const struct arena *arena, uint64_t hash);

/* Takes a lane if one is free now. */
bool store_try_begin(struct write *write, struct arena *arena, const struct key *key);

/* Finds and pins what the key holds, and tells if that is a live item. */
bool store_look(struct write *write);

/* Adds to the cell that store_look() found. Returns false as cell_add() does. */
bool store_add(struct write *write, int64_t delta, int64_t *sum);

/* Freezes the cell that store_look() found, if any. Do so before a write depends on its value. */
static inline void store_freeze(struct write *write)
{
    struct record *record = &write->found.record;

    if (record_is_cell(record))
        record->number = cell_freeze(cell_in(record->body));
}

/*
 * Appends a draft at a tail, after record_measure(), and points the key's slot to it. Gives AGAIN
 * if the key has changed since store_look(). A key with no slot needs a vacancy. If the draft is a
 * head, it publishes the chunks added so far. The old record's chunks are marked dead, unless the
 * draft's descriptor has the same id.
 */
enum larder_status store_publish(struct write *write, const struct record *draft,
                                 const struct tail *tail, struct place *vacancy);

/* Empties the key's slot, or gives AGAIN if it has changed since store_look(). Needs no space. */
enum larder_status store_remove(struct write *write);

/* Marks dead any chunks that got no head, and releases the lane. */
void store_end(struct write *write);

/* Removes every key, and takes these flags out of the gate, in one step. */
void store_clear_lifting(struct arena *arena, uint64_t flags);

static inline void store_clear(struct arena *arena)
{
    store_clear_lifting(arena, 0);
}

/* A number that never recurs, for a token. Minting one breaks a run of chunk ids. */
static inline uint64_t store_mint(struct write *write)
{
    return lane_mint(write->arena, write->lane);
}

/* ---- For the rest of the store ---- */

/* CAUSE_LOST is an eviction that the disk has made already. */
enum cause { CAUSE_NONE, CAUSE_DELETED, CAUSE_EXPIRED, CAUSE_EVICTED, CAUSE_LOST };

/* Prepares a write in a lane that the caller holds. The key may be NULL. */
void store_enter(struct write *write, struct arena *arena, struct lane *lane,
                 const struct key *key);

static inline void store_count(const struct write *write, enum larder_stat stat, uint64_t amount)
{
    count_in_lane(write->arena, lane_number(write->arena, write->lane), stat, amount);
}

/* Work is measured in units: a record of up to this many bytes, or this many bytes of a longer one.
 */
#define WORK_UNIT 128

static inline int64_t work_of(size_t size)
{
    return (int64_t)((size + WORK_UNIT - 1) / WORK_UNIT);
}

/* Brings the lane's next turn of upkeep nearer, for a record that it has written. */
static inline void store_charge(struct lane *lane, size_t size)
{
    shared_store(lane_charge, &lane->upkeep.ahead,
                 (int64_t)((uint64_t)lane->upkeep.ahead - (uint64_t)work_of(size)));
}

static ALWAYS_INLINE bool store_change(struct write *write, struct snapshot *old, uint64_t word)
{
    return index_change(write->arena, write->lane, &old->place, &old->word, word);
}

/* A slot's warmth after a use. The read bit stays as it is. */
unsigned store_rewarm(const struct arena *arena, uint64_t word);

/* Chooses the queue, once, for the record and its chunks. */
void store_choose_queue(struct write *write, bool timed, uint64_t bytes);

/*
 * Replaces a record's slot with `word`, or empties it if that is 0, and counts the record as dead.
 * The caller owns or has pinned its segment. Returns false if the slot changed first. Uses
 * PIN_OTHER.
 *
 * @param kept  The id of a descriptor whose chunks the new record keeps, or 0.
 */
bool store_supersede(struct write *write, struct snapshot *old, uint64_t word, uint64_t kept,
                     enum cause cause);

static inline bool store_drop(struct write *write, struct snapshot *old, enum cause cause)
{
    return store_supersede(write, old, 0, 0, cause);
}

/* A short string in the lane's victim, and its slot. */
struct eviction {
    struct place place;
    uint64_t word, volume;
};

/*
 * Evicts the entries that `mask` names, in a cache that records no events, and
 * returns the mask of those done before it met a changed slot. None of their pages was draining
 * under `shape`. Their ghosts are of this queue, unless it is QUEUES.
 */
uint32_t store_evict_plain(struct write *write, uint64_t shape, const struct eviction *entries,
                           uint32_t mask, unsigned queue);

/* The same for chunks that are marked dead, and so are counted already. It needs no volumes. */
uint32_t store_drop_dead_chunks(struct write *write, uint64_t shape, const struct eviction *entries,
                                uint32_t mask);

/* Gives an absent key a slot, starting from a vacancy. Returns false if it lost a race. */
bool store_insert(struct write *write, uint64_t word, struct place *place);

/* The same for a chunk, whose id no other writer inserts. Returns false if no slot was free. */
bool store_insert_chunk(struct write *write, uint64_t word, struct place *place);

#endif
