/*
 * A lane is the right to write. A writer takes any free one, and holds it for one operation. The
 * lane owns its open segments, so appending needs no atomics, and it says what its holder is in
 * the middle of, so that whoever adopts it after a death can tidy up.
 *
 * After the writers' lanes come a few guest lanes. They serve readers that change a slot, and only
 * ever pin. So a stopped reader keeps no writer out.
 */
#ifndef LOG_LANE_H
#define LOG_LANE_H

#include "arena/arena.h"

#define QUEUES 2 /* The policy says what each is for. */

/*
 * A lane's open segments are its tails. Tail n is for queue n. Tail QUEUES + n is for that queue's
 * chunks, when upkeep copies them: small writes in between would leave a gap in every segment.
 * The last is for stubs, which outlast many laps of the log, and would be copied in each.
 */
#define TAIL_STUBS (2 * QUEUES)
#define TAILS (TAIL_STUBS + 1)

enum { REGION_LANES = 6 };
extern const struct region_spec lanes_region;

enum pin {
    PIN_KEY,      /* The segment of the record that the operation has looked up. */
    PIN_OTHER,    /* The segment of another record, which it removes along the way. */
    PIN_PAGE,     /* The page of the index in which it changes a slot. */
    PIN_OLD_PAGE, /* The page that is being drained, when it needs both. */
    PIN_COUNT
};

/* The lane's progress in reclaim/, which goes on from one write to the next. */
struct upkeep {
    int64_t ahead;      /* Units of work that the lane may write before its next turn of upkeep. */
    uint32_t interval;  /* What `ahead` started from. */
    uint32_t aftermath; /* How many more rich victims may owe their dead bytes to eviction. */
    uint64_t cursor;    /* How far the victim has been cleaned. */
    struct verdict {
        uint64_t cut, bar;
        uint16_t policy, severity, spares;
        uint8_t aside, keeps_spillable;
    } verdict;                 /* How to clean the victim: see reclaim/verdict.h. */
    uint32_t sampled, coldest; /* Samples in the search for a victim, and the best one's segment. */
    uint64_t taken_at;         /* The log's sequence when the victim was taken. */
    uint64_t sized_at;         /* The same, when the lane last considered shrinking the index. */
    uint32_t evictions;        /* Victims since the last whole segment was gained, */
    int32_t gained;            /* and the bytes gained from them. */
};

struct lane {
    uint64_t owner;          /* A process's token, or 0. */
    uint64_t beat;           /* Rises while the holder makes progress. */
    uint64_t pin[PIN_COUNT]; /* Segments that may not be reused while the lane is held, or 0. */
    uint64_t open[TAILS];    /* Segments being filled, or 0. */
    uint64_t minted;         /* The last id minted. */
    uint64_t building;       /* Chunks from this id on have no head yet. 0 for none. */
    uint64_t declared;       /* The size of the big write under way, or 0. */
    uint64_t orphan_bytes;   /* Bytes of chunks that a death now would leave unaccounted for. */
    uint64_t opening;        /* The segment that it last tried to open. */
    uint64_t victim;         /* The segment that it is cleaning, or is about to take, or 0. */
    int64_t slots;           /* Slots filled less those emptied, and not yet reported. */
    struct upkeep upkeep;
    uint64_t moving_hash, moving_word;    /* The key that it last began to move in the index. */
    uint64_t counter_shape, counter_slot; /* Where it last found a counter: only a hint. */
};

#define LANES_PER_GUEST 4

/* An id has its lane's number in the low byte, so a lane's consecutive ids differ by this. */
#define ID_STEP 256

static inline struct lane *lane_at(const struct arena *arena, unsigned number)
{
    return (struct lane *)arena->region[REGION_LANES] + number;
}

static inline unsigned lane_number(const struct arena *arena, const struct lane *lane)
{
    return (unsigned)(lane - lane_at(arena, 0));
}

/* Which of a lane's tails a segment is, or TAILS. */
static inline unsigned lane_tail_of(const struct lane *lane, uint64_t segment)
{
    unsigned tail = 0;

    while (tail < TAILS && shared_acquire(&lane->open[tail]) != segment)
        tail++;
    return tail;
}

/* The number of lanes, guests included. */
static inline unsigned lanes_all(const struct arena *arena)
{
    return arena->layout.lanes + arena->layout.lanes / LANES_PER_GUEST;
}

/* Order: a full barrier. Pairs with lane_release(), so the last holder's writes are all seen. */
static inline bool lane_take(const struct arena *arena, struct lane *lane, uint64_t from)
{
    return shared_load(&lane->owner) == from &&
           shared_cas(lane_take, &lane->owner, from, arena_token(arena));
}

/* Takes a free lane other than this one, or returns NULL. See lane_try(). */
struct lane *lane_try_others(const struct arena *arena, unsigned number);

/* Takes a guest lane, or returns NULL. If none is free, it takes a dead reader's. */
struct lane *lane_try_guest(const struct arena *arena);

static inline void lane_beat(struct lane *lane)
{
    shared_store(lane_beat, &lane->beat, lane->beat + 1);
}

/*
 * Pins a segment. The caller then checks that a slot, or the index's shape, still points to the
 * segment. If so, the segment is not reused until it is unpinned or the lane released.
 *
 * Order: a full barrier. Pairs with the one before pins_gather() in segment_free(): either we see
 * the slot changed, or the cleaner sees the pin. If the pin is left from the last holder, taking
 * the lane was that barrier.
 */
static inline void lane_pin(struct lane *lane, enum pin pin, uint32_t segment)
{
    if (lane->pin[pin] != segment)
        shared_swap(lane_pin, &lane->pin[pin], segment);
}

static inline void lane_unpin(struct lane *lane, enum pin pin)
{
    if (lane->pin[pin])
        shared_release(lane_unpin, &lane->pin[pin], 0);
}

static inline void lane_unpin_all(struct lane *lane)
{
    for (enum pin pin = 0; pin < PIN_COUNT; pin++)
        lane_unpin(lane, pin);
}

static inline void lane_release(struct lane *lane)
{
    lane_beat(lane);
    shared_release(lane_release, &lane->owner, 0);
}

static inline uint64_t lane_next_id(const struct arena *arena, const struct lane *lane)
{
    return (lane->minted / ID_STEP + 1) * ID_STEP + lane_number(arena, lane);
}

/* Returns an id that no lane has minted before. */
static inline uint64_t lane_mint(const struct arena *arena, struct lane *lane)
{
    uint64_t id = lane_next_id(arena, lane);

    shared_store(lane_mint, &lane->minted, id);
    return id;
}

/*
 * Is the chunk with this id still waiting for its head? Ask this before looking for the head.
 *
 * Order: `building` is cleared, with a release, after the head is published.
 */
bool lanes_building(const struct arena *arena, uint64_t id);

/* A number that changes while any lane's holder makes progress, or with big_only, any big write. */
uint64_t lanes_progress(const struct arena *arena, bool big_only);

/* The total size of the big writes under way. */
uint64_t lanes_declared(const struct arena *arena);

/* The highest id that any lane has minted. */
uint64_t lanes_minted(const struct arena *arena);

struct pins {
    unsigned count;
    uint32_t segment[(LANES_MAX + LANES_MAX / LANES_PER_GUEST) * PIN_COUNT];
};

void pins_gather(const struct arena *arena, struct pins *pins);

static inline bool pins_have(const struct pins *pins, uint32_t segment)
{
    for (unsigned i = 0; i < pins->count; i++)
        if (pins->segment[i] == segment)
            return true;
    return false;
}

#endif
