#include "reclaim/sweep.h"

#include "reclaim/verdict.h"
#include "store/chunks.h"
#include "store/orphans.h"

/*
 * An ordinary pass ends once it has found as many bytes as were reported. But it also finds chunks
 * that a slow deleter is about to mark dead, and so may stop before the real orphans. A thorough
 * pass goes to the end of the log.
 */
#define THOROUGH (UINT64_C(1) << 63)

#define SKIPS_PER_UNIT 16 /* Segments with no chunks. */

/*
 * Pins a segment that has chunks. If it is then open or sealed, no cleaner has started on it, so
 * any later one will see the pin.
 */
static bool pin_chunks(struct write *write, uint32_t segment)
{
    lane_pin(write->lane, PIN_OTHER, segment);

    enum phase phase = state_phase(segment_state(write->arena, segment));
    return (phase == PHASE_OPEN || phase == PHASE_SEALED) &&
           segment_epoch(write->arena, segment) == arena_epoch(write->arena);
}

/* Marks the chunk that a walk is at dead, if it is an orphan. */
static bool sweep_chunk(struct write *write, const struct walk *walk)
{
    struct arena *arena = write->arena;
    uint64_t hash = arena_hash(arena, walk->record.key, walk->record.key_len);
    struct snapshot chunk = {.record = walk->record}, head;
    struct descriptor descriptor;

    while (snapshot_locate(arena, hash, walk->location, &chunk) &&
           !(chunk.word & (SLOT_DEAD | SLOT_TENTATIVE)) &&
           chunk_need(arena, &chunk.record, &head, &descriptor) == NEED_NONE)
        if (chunk_mark_pinned_dead(write, &chunk))
            return true;
    return false;
}

/* Returns the bytes of the orphans that it finds. */
static uint64_t sweep_records(struct write *write, struct walk *walk)
{
    uint64_t found = 0;

    while (walk_next(walk, write->arena))
        if (record_is_chunk(&walk->record) && sweep_chunk(write, walk))
            found += walk->record.size;
    return found;
}

/*
 * Sets a walk to the records from a location on that the budget covers, and returns the location
 * after them. If the segment has been reused since the last slice, the location may be inside a
 * record. No slot points there, so the walk finds nothing, and the new records need no sweeping.
 */
static uint64_t plan_slice(struct write *write, uint64_t location, int64_t *budget,
                           struct walk *walk)
{
    struct arena *arena = write->arena;
    uint32_t segment = segment_of(arena, location), first = segment, end = log_end(arena);

    walk->next = walk->end = 0;
    while (segment < end && segment - first < SKIPS_PER_UNIT &&
           !(segment_state(arena, segment) & STATE_CHUNKS))
        segment++;
    --*budget;
    if (segment != first || !pin_chunks(write, segment))
        return layout_bytes(&arena->layout, MAX(segment, first + 1));

    walk_start(walk, arena, segment);
    walk->next = location & -(uint64_t)RECORD_ALIGN;

    struct walk ahead = *walk;
    while (walk_next(&ahead, arena)) {
        *budget -= record_is_chunk(&ahead.record) ? CHECK_WORK : 1;
        if (*budget <= 0)
            return walk->end = ahead.next;
    }
    return layout_bytes(&arena->layout, segment + 1);
}

static bool worth_a_pass(const struct arena *arena, uint64_t bytes)
{
    return bytes > layout_bytes(&arena->layout, log_segments(arena)) / 64;
}

bool sweep_wanted(const struct arena *arena)
{
    const struct sweep_control *control = sweep_control(arena);

    return shared_load(&control->next) || worth_a_pass(arena, shared_load(&control->pending));
}

/* Crash: the counts fall only after the pass has begun, so no orphan bytes are forgotten. */
static bool start_pass(struct arena *arena, bool urgent)
{
    struct sweep_control *control = sweep_control(arena);
    uint64_t pending = shared_load(&control->pending),
             reports = urgent ? shared_load(&control->reports) : 0;

    if (urgent ? !pending && !reports : !worth_a_pass(arena, pending))
        return false;
    shared_store(sweep_seek, &control->remaining, pending);
    if (shared_cas(sweep_start, &control->next, 0,
                   layout_bytes(&arena->layout, arena->layout.first_segment) |
                       (urgent ? THOROUGH : 0))) {
        orphans_subtract(&control->pending, pending);
        orphans_subtract(&control->reports, reports);
    }
    return true;
}

bool sweep_slice(struct write *write, int64_t budget, bool urgent)
{
    struct arena *arena = write->arena;
    struct sweep_control *control = sweep_control(arena);
    struct walk walk;

    if (!shared_load(&control->next) && !start_pass(arena, urgent))
        return false;
    for (uint64_t next; budget > 0 && (next = shared_load(&control->next));) {
        uint64_t location = next & ~THOROUGH;

        if (location >> arena->layout.shift >= log_end(arena) ||
            !(next & THOROUGH || shared_load(&control->remaining))) {
            shared_store(sweep_found_all, &control->remaining, 0);
            (void)shared_cas(sweep_end, &control->next, next, 0);
            continue;
        }

        uint64_t after = plan_slice(write, location, &budget, &walk) | (next & THOROUGH);
        if (shared_cas(sweep_advance, &control->next, next, after))
            orphans_subtract(&control->remaining, sweep_records(write, &walk));
    }
    lane_beat(write->lane);
    lane_unpin(write->lane, PIN_OTHER);
    return true;
}
