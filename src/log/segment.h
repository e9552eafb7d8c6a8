/* The log: appending to segments, walking them, and freeing them. table.h has their states. */
#ifndef LOG_SEGMENT_H
#define LOG_SEGMENT_H

#include <sched.h>

#include "log/pool.h"
#include "log/record.h"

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

/*
 * Takes a free lane, or returns NULL. Each lane in use keeps segments half empty. So writers start
 * among a quarter of the lanes, by CPU, and spill into the rest only while those are busy.
 */
static ALWAYS_INLINE struct lane *lane_try(const struct arena *arena)
{
    unsigned number = (unsigned)sched_getcpu();

    if (number >= 2)
        number &= (1U << (29 - __builtin_clz(MAX(log_lanes(arena), 8)))) - 1;
    if (caa_likely(lane_take(arena, lane_at(arena, number), 0)))
        return lane_at(arena, number);
    return lane_try_others(arena, number);
}

/* Sets one of STATE_MARKS, if the segment holds records. Anyone may. */
void segment_mark(struct arena *arena, uint32_t segment, uint64_t mark);

/* ---- Appending: the lane's holder ---- */

/* The end of an open segment. */
struct tail {
    uint32_t segment;
    uint64_t written;
};

/* Finds one of the lane's tails. False unless it is of this epoch and has `size` bytes free. */
static ALWAYS_INLINE bool log_tail(struct arena *arena, const struct lane *lane, unsigned number,
                                   uint32_t epoch, size_t size, struct tail *tail)
{
    uint64_t segment = shared_load(&lane->open[number]);

    if (!segment_exists(arena, segment) || segment_epoch(arena, (uint32_t)segment) != epoch)
        return false;
    *tail = (struct tail){(uint32_t)segment, segment_at(arena, (uint32_t)segment)->written};
    return volume_bytes(tail->written) + size <= segment_bytes(arena);
}

static inline uint64_t tail_location(const struct arena *arena, const struct tail *tail)
{
    return layout_bytes(&arena->layout, tail->segment) + volume_bytes(tail->written);
}

#define TAIL_LEAD 8 /* Cache lines. */

/* The barrier that publishes a record waits for its cache lines, so load the next records' early.
 */
static ALWAYS_INLINE void tail_prefetch(const unsigned char *end)
{
    prefetch_to_write(end + (TAIL_LEAD - 2) * CACHE_LINE);
    prefetch_to_write(end + (TAIL_LEAD - 1) * CACHE_LINE);
}

/*
 * Adds the record that has just been written at a tail to its segment. `timed_item` says that it is
 * an item with that deadline.
 *
 * Crash: before `written` rises, nothing. After it, a record that no slot points to.
 */
static ALWAYS_INLINE void tail_advance(const struct arena *arena, const struct tail *tail,
                                       uint64_t volume, uint64_t deadline, bool timed_item)
{
    struct segment *entry = segment_at(arena, tail->segment);
    uint32_t *landmark = segment_landmark(arena, tail->segment);
    uint32_t offset = (uint32_t)volume_bytes(tail->written);
    uint64_t last = timed_item ? deadline : UINT64_MAX;

    if (caa_unlikely(*landmark - offset < volume_bytes(volume)))
        shared_store(log_landmark, landmark, offset);
    if (deadline && deadline - 1 < entry->expired_by[0] - 1)
        shared_store(log_deadline, &entry->expired_by[0], deadline);
    if (last > entry->expired_by[EXPIRY_LAST])
        shared_store(log_last_deadline, &entry->expired_by[EXPIRY_LAST], last);
    shared_release(log_append, &entry->written, tail->written + volume);
}

/* Writes a measured draft at a tail, and returns its location. */
uint64_t log_append(struct arena *arena, const struct tail *tail, const struct record *draft);

/*
 * Counts a volume of records as dead. The caller has pinned their segment, or owns it. The survey
 * is told of each sixteenth until the segment is rich, and finds the rest in its own time.
 */
static ALWAYS_INLINE void segment_credit(const struct arena *arena, uint32_t segment,
                                         uint64_t volume)
{
    struct segment *entry = segment_at(arena, segment);
    uint64_t dead = volume_bytes(shared_add(log_credit, &entry->dead, volume));
    uint64_t before = dead - volume_bytes(volume);
    uint64_t rich = rich_from(volume_bytes(shared_load(&entry->written)));

    if (caa_unlikely(before < rich &&
                     (dead >= rich || !before || (before ^ dead) >> (arena->layout.shift - 4))))
        segment_changed(arena, segment);
}

static inline void log_credit(const struct arena *arena, uint64_t location,
                              const struct record *record)
{
    segment_credit(arena, segment_of(arena, location), record_volume(record));
}

/*
 * Seals one of the lane's tails, and opens a free one. Returns false unless more than `keep`
 * segments are free.
 */
bool log_open(struct arena *arena, struct lane *lane, unsigned number, uint32_t epoch,
              unsigned keep);

/*
 * Seals one of the lane's tails, if it is open. Every record in it must already be published
 * or abandoned.
 */
void log_seal(struct arena *arena, struct lane *lane, unsigned number, bool loose);

/* Seals an open segment. Recovery uses this for one that is missing from its dead lane's `open`. */
void segment_seal(struct arena *arena, uint32_t segment, bool loose);

/* ---- Cleaning ---- */

/* Is the segment in this phase, and the lane's? */
bool segment_owned(struct arena *arena, const struct lane *lane, uint64_t segment,
                   enum phase phase);

/* Makes a sealed segment the victim of a lane that has none, unless its state has changed. */
bool segment_take(struct arena *arena, struct lane *lane, uint32_t segment, uint64_t state);

/* Gives up the lane's victim, if any. What has been moved or dropped from it is counted as dead. */
void segment_put_back(struct arena *arena, struct lane *lane);

/* Frees the victim, which no slot points into. If it is pinned, puts it back and returns false. */
bool segment_free(struct arena *arena, struct lane *lane);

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
