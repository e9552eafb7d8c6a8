/*
 * The log is a pool of segments, each a block of the file, and named by that block's number.
 *
 *   ABSENT <-> FREE -> OPEN -> SEALED <-> CLEANING -> FREE
 *
 * Open and cleaning segments belong to a lane. Each step is one compare-and-swap of the state:
 *
 *   63      19 18  12    11      10       9       8    7     0
 *   | sequence | lane | timed | chunks | loose | queue | phase |
 *
 * The sequence is how many segments had been opened when this one was opened, or sealed. Loose says
 * that cleaning it may free more space than its dead count shows, so that it is cleaned early.
 * Chunks says that it holds some chunks. Timed, set on sealing, says that it has a value with a
 * deadline.
 */
#ifndef LOG_SEGMENT_H
#define LOG_SEGMENT_H

#include "log/lane.h"
#include "log/record.h"

#define NO_SEGMENT 0 /* That block is the header's. */

enum { REGION_VERSIONS = 1, REGION_LOG_CONTROL = 4, REGION_SEGMENT_TABLE = 5 };
extern const struct region_spec versions_region, log_control_region, segment_table_region;

enum phase { PHASE_ABSENT, PHASE_FREE, PHASE_OPEN, PHASE_SEALED, PHASE_CLEANING, PHASE_COUNT };

#define STATE_LOOSE (UINT64_C(1) << 9)
#define STATE_CHUNKS (UINT64_C(1) << 10)
#define STATE_TIMED (UINT64_C(1) << 11)
#define STATE_MARKS (STATE_LOOSE | STATE_CHUNKS | STATE_TIMED)

/*
 * The expiry histogram: the first deadline, then when these sixteenths of the bytes have expired.
 */
#define EXPIRY_STEPS 5
#define EXPIRY_SIXTEENTHS                                                                          \
    {                                                                                              \
        0, 1, 2, 3, 12                                                                             \
    }

struct segment {
    uint64_t state;
    uint64_t written; /* A volume (record.h). The owner raises it after writing a record. */
    uint64_t dead;    /* A volume. It may be too low after a crash, but is never too high. */
    uint64_t expired_by[EXPIRY_STEPS]; /* [0] is updated while open, and the rest on sealing. */
};

struct log_control {
    uint64_t segments;  /* How many are not absent. */
    uint64_t overdrawn; /* A removal has used the reserve, which must be restored first. */
    alignas(CACHE_LINE) uint64_t sequence;
    uint64_t rounds; /* Selects the next lane to check for a dead holder. */
};

static inline enum phase state_phase(uint64_t state)
{
    return (enum phase)(uint8_t)state;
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
    uint64_t segments = shared_load(&log_control(arena)->segments);

    return segments <= arena->layout.blocks_max ? (uint32_t)segments : arena->layout.blocks_max;
}

/*
 * The longest value: a quarter of the cache's size. During a resize the log may have far fewer
 * segments than the size allows, and then those set the limit. Otherwise they never do, since a
 * quarter of the size is at most two thirds of the log.
 */
static inline uint64_t log_value_max(const struct arena *arena)
{
    uint64_t provided = layout_bytes(&arena->layout, log_segments(arena));

    return MIN(MIN(arena_size(arena), 3 * provided) / 4, LARDER_VALUE_MAX);
}

/* No cache's limit is lower than this, so a short value needs no look at the shared words. */
#define VALUE_ALWAYS_FITS (LARDER_SIZE_MIN / 4)

/* How many lanes a log of this size can afford. After a shrink, fewer than the file has. */
static inline unsigned log_lanes_for(const struct arena *arena, uint32_t segments)
{
    unsigned lanes = segments / 12;

    return lanes < 2 ? 2 : lanes < arena->layout.lanes ? lanes : arena->layout.lanes;
}

static inline unsigned log_lanes(const struct arena *arena)
{
    return log_lanes_for(arena, log_segments(arena));
}

static inline uint64_t segment_bytes(const struct arena *arena)
{
    return layout_bytes(&arena->layout, 1);
}

static inline uint32_t segment_of(const struct arena *arena, uint64_t location)
{
    return (uint32_t)(location >> arena->layout.shift);
}

static inline struct segment *segment_at(const struct arena *arena, uint32_t segment)
{
    return (struct segment *)arena->region[REGION_SEGMENT_TABLE] + segment;
}

static inline uint64_t segment_state(const struct arena *arena, uint32_t segment)
{
    return shared_acquire(&segment_at(arena, segment)->state);
}

/* Is this number, read from shared memory, one that segment_at() may be given? */
static inline bool segment_exists(struct arena *arena, uint64_t segment)
{
    return segment >= arena->layout.first_segment && segment < arena->layout.blocks_max &&
           arena_holds(arena, layout_bytes(&arena->layout, segment), segment_bytes(arena));
}

/*
 * The segment version, which a reader validates against. It changes before any byte of the segment
 * does. The versions are stored apart from the segment table, which writers keep changing.
 *
 *   63         32 31     0
 *   | generation | epoch |
 */
static inline uint64_t *segment_version(const struct arena *arena, uint32_t segment)
{
    return (uint64_t *)arena->region[REGION_VERSIONS] + segment;
}

static inline uint32_t segment_epoch(const struct arena *arena, uint32_t segment)
{
    return (uint32_t)shared_load(segment_version(arena, segment));
}

/* Sets one of STATE_MARKS, if the segment holds records. Anyone may. */
void segment_mark(struct arena *arena, uint32_t segment, uint64_t mark);

/* ---- Appending: the lane's holder ---- */

/* The end of an open segment. */
struct tail {
    uint32_t segment;
    uint64_t written;
};

/* Finds the lane's tail in a queue. False unless it is of this epoch and has `size` bytes free. */
static inline bool log_tail(struct arena *arena, const struct lane *lane, unsigned queue,
                            uint32_t epoch, size_t size, struct tail *tail)
{
    uint64_t segment = shared_load(&lane->open[queue]);

    if (!segment_exists(arena, segment) || segment_epoch(arena, (uint32_t)segment) != epoch)
        return false;
    *tail = (struct tail){(uint32_t)segment, segment_at(arena, (uint32_t)segment)->written};
    return volume_bytes(tail->written) + size <= segment_bytes(arena);
}

/*
 * Writes a measured draft at a tail, and returns its location.
 *
 * Crash: before `written` rises, nothing. After it, a record that no slot points to.
 */
static inline uint64_t log_append(struct arena *arena, const struct tail *tail,
                                  const struct record *draft)
{
    struct segment *entry = segment_at(arena, tail->segment);
    uint64_t location = layout_bytes(&arena->layout, tail->segment) + volume_bytes(tail->written);
    uint64_t deadline = draft->field[FIELD_DEADLINE];
    unsigned char *start = arena_at(arena, location);

    /*
     * The barrier that publishes a record waits for its cache lines, so prefetch the next records'.
     */
    __builtin_prefetch(start + draft->size + 3 * CACHE_LINE, 1);
    __builtin_prefetch(start + draft->size + 4 * CACHE_LINE, 1);
    record_encode(draft, start);
    if (record_is_chunk(draft))
        segment_mark(arena, tail->segment, STATE_CHUNKS);
    if (deadline && deadline - 1 < entry->expired_by[0] - 1)
        shared_store(log_deadline, &entry->expired_by[0], deadline);
    shared_release(log_append, &entry->written, tail->written + record_volume(draft));
    return location;
}

/* Counts a record as dead. The caller has pinned its segment, or owns it. */
static inline void log_credit(struct arena *arena, uint64_t location, const struct record *record)
{
    shared_add(log_credit, &segment_at(arena, segment_of(arena, location))->dead,
               record_volume(record));
}

/*
 * Seals the lane's segment in a queue, and opens a free one. Returns false unless more than `keep`
 * segments are free.
 */
bool log_open(struct arena *arena, struct lane *lane, unsigned queue, uint32_t epoch,
              unsigned keep);

/*
 * Seals the lane's segment in a queue, if it has one. Every record in it must already be published
 * or abandoned.
 */
void log_seal(struct arena *arena, struct lane *lane, unsigned queue, bool loose);

/* Seals an open segment. Recovery uses this for one that is missing from its dead lane's `open`. */
void segment_seal(struct arena *arena, uint32_t segment, bool loose);

/* ---- Cleaning ---- */

/*
 * Skips `keep` free segments, and returns the next, or NO_SEGMENT. Every process scans in the same
 * order, so rivals compete for the same segment and the reserve stays free.
 */
uint32_t log_find_free(struct arena *arena, unsigned keep);

/* Makes a sealed segment the lane's victim, unless its state has changed. */
bool segment_take(struct arena *arena, const struct lane *lane, uint32_t segment, uint64_t state);

/* Gives up a victim. What has been moved or dropped from it is counted as dead. */
void segment_put_back(struct arena *arena, uint32_t segment);

/* Frees a victim that no slot points into. If it is pinned, puts it back and returns false. */
bool segment_free(struct arena *arena, uint32_t segment);

/* ---- Resizing: the resizer ---- */

/* Starts a new arena's log. Its lanes mint ids above `minted`. */
void log_format(struct arena *arena, uint64_t minted);

/* Makes an absent segment free. The caller has reserved its memory. */
void segment_provide(struct arena *arena, uint32_t segment);

/* Skips `keep` free segments, and makes the next one absent. Returns it, or NO_SEGMENT. */
uint32_t log_withdraw(struct arena *arena, unsigned keep);

/* Counts the segments that are not absent, and stores the count in the log's control region. */
uint32_t log_recount(struct arena *arena);

/* ---- Walking ---- */

/* The records of a segment in order. Unless it is owned or pinned, validate against its version. */
struct walk {
    uint64_t location, next, end;
    struct record record;
};

static inline void walk_start(struct walk *walk, const struct arena *arena, uint32_t segment)
{
    uint64_t written = volume_bytes(shared_acquire(&segment_at(arena, segment)->written));

    walk->next = layout_bytes(&arena->layout, segment);
    walk->end = walk->next + (written < segment_bytes(arena) ? written : segment_bytes(arena));
}

/* Stops short of walk->end if it meets bytes that are not a valid record. */
static ALWAYS_INLINE bool walk_next(struct walk *walk, struct arena *arena)
{
    if (walk->next >= walk->end || !record_decode(arena, walk->next, &walk->record) ||
        walk->next + walk->record.size > walk->end)
        return false;
    walk->location = walk->next;
    walk->next += walk->record.size;
    return true;
}

#endif
