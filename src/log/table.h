/*
 * The segment table. The pool's segments are blocks of the file, named by their block numbers. Each
 * holds records of the log, or a page of the index.
 *
 *   ABSENT <-> FREE -> OPEN -> SEALED <-> CLEANING -> FREE
 *                `--> INDEX ---^
 *
 * Open and cleaning segments belong to a lane. Each step is one compare-and-swap of the state:
 *
 *   63      19 18  12    11      10       9       8        5          4         3    2     0
 *   | sequence | lane | timed | chunks | loose | queue | spilled | spilling | stubs | phase |
 *
 * The sequence is how many segments had been opened when this one was opened, or sealed. Loose says
 * that cleaning it may free more space than its dead count shows, so that it is cleaned early.
 * Chunks says that it holds some chunks. Timed, set on sealing, says that it has a value with a
 * deadline. A page of the index uses these fields as index/migration.c says.
 *
 * Stubs says that it holds only those. Spilling says that a spiller has claimed it, and then the
 * lane's bits say when. Spilled says that its cold values have gone to the disk.
 */
#ifndef LOG_TABLE_H
#define LOG_TABLE_H

#include "log/lane.h"

#define NO_SEGMENT 0 /* That block is the header's. */

enum {
    REGION_FREE_HINTS = 1,
    REGION_LOG_CONTROL = 4,
    REGION_SEGMENT_TABLE = 5,
    REGION_DISTRICTS = 9
};
extern const struct region_spec free_hints_region, log_control_region, segment_table_region,
    districts_region;

enum phase {
    PHASE_ABSENT,
    PHASE_FREE,
    PHASE_OPEN,
    PHASE_SEALED,
    PHASE_CLEANING,
    PHASE_INDEX,
    PHASE_COUNT
};

#define STATE_STUBS (UINT64_C(1) << 3)
#define STATE_SPILLING (UINT64_C(1) << 4)
#define STATE_SPILLED (UINT64_C(1) << 5)
#define STATE_LOOSE (UINT64_C(1) << 9)
#define STATE_CHUNKS (UINT64_C(1) << 10)
#define STATE_TIMED (UINT64_C(1) << 11)
#define STATE_TIERED (STATE_STUBS | STATE_SPILLING | STATE_SPILLED)
#define STATE_MARKS (STATE_TIERED | STATE_LOOSE | STATE_CHUNKS | STATE_TIMED)

/*
 * The expiry histogram: the first deadline, then when these sixteenths of the bytes have expired.
 */
#define EXPIRY_STEPS 5
#define EXPIRY_SIXTEENTHS                                                                          \
    {                                                                                              \
        0, 1, 2, 3, 12                                                                             \
    }

/* While a segment is open, this step is its last deadline, or UINT64_MAX if a record has none. */
#define EXPIRY_LAST (EXPIRY_STEPS - 1)

struct segment {
    uint64_t state;
    uint64_t written; /* A volume (record.h). The owner raises it after writing a record. */
    uint64_t dead;    /* A volume. It may be too low after a crash, but is never too high. */
    uint64_t expired_by[EXPIRY_STEPS]; /* [0] is updated while open, and the rest on sealing. */
};

/* The ways to rank sealed segments. One with a mark of STATE_TIERED is in no queue. */
enum rank {
    RANK_RICHEST,
    RANK_OLDEST,
    RANK_OLDEST_TIMED = RANK_OLDEST + QUEUES, /* Among these two, only timed segments count. */
    RANK_SOONEST,
    RANK_STUBS, /* The oldest with each of those marks. */
    RANK_SPILLING,
    RANK_SPILLED,
    RANKS
};

/* Sums over sealed segments, for the disk tier. */
struct backlog {
    uint64_t rich;     /* The bytes to be gained from rich segments, without evicting. */
    uint64_t stubs;    /* Segments with that mark. */
    uint64_t spilling; /* Likewise. */
    uint64_t poor;     /* Spilled segments that are not rich. */
};

/* What survey.c remembers of a group, or of a district of groups. */
struct summary {
    uint64_t fresh_until; /* A time. Whatever changes the summary's segments stores 0 here. */
    uint64_t best[RANKS];
    uint64_t counts;
    uint64_t live; /* Bytes. */
    struct backlog backlog;
    uint64_t padding;
};

#define DISTRICT_GROUPS 64

/*
 * The table's part for GROUP_BLOCKS blocks. Everything that grows with the file is here. What
 * readers load is kept apart from the entries, which writers keep changing.
 */
struct group {
    /*
     * A reader validates against the segment's version. It changes before any byte of the segment
     * does, and is never 0.
     *
     *   63         32 31     0
     *   | generation | epoch |
     */
    uint64_t version[GROUP_BLOCKS];

    uint64_t directory[2][GROUP_BLOCKS]; /* The index's, by table and page: see index/pages.h. */

    /* The offset of the record that covers a random byte, which makes a fair sample of the log. */
    uint32_t landmark[GROUP_BLOCKS];

    struct summary summary;
    alignas(2 * CACHE_LINE) struct segment entry[GROUP_BLOCKS];
};

struct log_control {
    uint64_t segments;   /* How many are not absent, the index's pages included. */
    uint64_t end;        /* Every block from this one on is absent, and has no table entry. */
    uint64_t overdrawn;  /* A removal has used the reserve, which must be restored first. */
    uint64_t generation; /* The highest that a segment had when it was withdrawn. */
    alignas(2 * CACHE_LINE) uint64_t sequence;
    uint64_t free;    /* A hint: how many segments are free. It may dip below 0. */
    uint64_t rounds;  /* Selects the next lane to check for a dead holder. */
    uint64_t surveys; /* Selects the next group to summarise again. */
};

static inline uint64_t state_make(enum phase phase, unsigned queue, unsigned lane,
                                  uint64_t sequence)
{
    return sequence << 19 | lane << 12 | queue << 8 | phase;
}

static inline enum phase state_phase(uint64_t state)
{
    return (enum phase)(state & 7);
}

static inline unsigned state_queue(uint64_t state)
{
    return state >> 8 & 1;
}

static inline unsigned state_lane(uint64_t state)
{
    return state >> 12 & (LANES_MAX - 1);
}

static inline uint64_t state_sequence(uint64_t state)
{
    return state >> 19;
}

static inline bool state_holds_records(uint64_t state)
{
    return state_phase(state) >= PHASE_OPEN && state_phase(state) <= PHASE_CLEANING;
}

static inline struct log_control *log_control(const struct arena *arena)
{
    return arena->region[REGION_LOG_CONTROL];
}

static inline uint64_t log_sequence(const struct arena *arena)
{
    return shared_load(&log_control(arena)->sequence);
}

static inline uint32_t log_segments(const struct arena *arena)
{
    return (uint32_t)MIN(shared_load(&log_control(arena)->segments), arena->layout.blocks_max);
}

/* Where a walk over the segments ends. Reading an entry beyond it would allocate memory. */
static inline uint32_t log_end(struct arena *arena)
{
    return (uint32_t)MIN(shared_acquire(&log_control(arena)->end), arena_blocks(arena));
}

static inline uint64_t segment_bytes(const struct arena *arena)
{
    return layout_bytes(&arena->layout, 1);
}

static inline uint32_t segment_of(const struct arena *arena, uint64_t location)
{
    return (uint32_t)(location >> arena->layout.shift);
}

/* Is this number, read from shared memory, one that the functions below may be given? */
static inline bool segment_exists(struct arena *arena, uint64_t segment)
{
    return segment >= arena->layout.first_segment && segment < arena->layout.blocks_max &&
           arena_holds(arena, layout_bytes(&arena->layout, segment), segment_bytes(arena));
}

static inline struct group *group_of(const struct arena *arena, uint32_t block)
{
    return (struct group *)arena->region[REGION_SEGMENT_TABLE] + block / GROUP_BLOCKS;
}

static inline struct segment *segment_at(const struct arena *arena, uint32_t segment)
{
    return &group_of(arena, segment)->entry[segment % GROUP_BLOCKS];
}

static inline uint64_t segment_state(const struct arena *arena, uint32_t segment)
{
    return shared_acquire(&segment_at(arena, segment)->state);
}

/* The same for a number that was read from shared memory. If it is no segment's, PHASE_ABSENT. */
static inline uint64_t segment_state_if_any(struct arena *arena, uint64_t segment)
{
    return segment_exists(arena, segment) && segment < log_end(arena)
               ? segment_state(arena, (uint32_t)segment)
               : PHASE_ABSENT;
}

static inline uint64_t *segment_version(const struct arena *arena, uint32_t segment)
{
    return &group_of(arena, segment)->version[segment % GROUP_BLOCKS];
}

static inline uint32_t segment_epoch(const struct arena *arena, uint32_t segment)
{
    return (uint32_t)shared_load(segment_version(arena, segment));
}

static inline uint32_t *segment_landmark(const struct arena *arena, uint32_t segment)
{
    return &group_of(arena, segment)->landmark[segment % GROUP_BLOCKS];
}

static inline struct summary *district_of(const struct arena *arena, uint32_t block)
{
    return (struct summary *)arena->region[REGION_DISTRICTS] +
           block / (GROUP_BLOCKS * DISTRICT_GROUPS);
}

/* Tells the next survey that a segment's rank may have changed. */
static inline void segment_changed(const struct arena *arena, uint32_t segment)
{
    shared_store(group_changed, &group_of(arena, segment)->summary.fresh_until, 0);
    shared_release(district_changed, &district_of(arena, segment)->fresh_until, 0);
}

/*
 * The reclaimable bytes from which a segment is "rich", and is cleaned before anything is evicted.
 * That is promised for a quarter dead or expired, and the expiry histogram may be low by a
 * sixteenth, hence 3/16. Cleaning a rich segment frees at least half of this, since a record may be
 * counted as both dead and expired.
 */
static inline uint64_t rich_from(uint64_t written)
{
    return written * 3 / 16;
}

#endif
