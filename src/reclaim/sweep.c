#include "reclaim/sweep.h"

#include <sys/param.h>

#include "store/chunks.h"
#include "store/orphans.h"

/*
 * An ordinary pass ends once it has found as many bytes as were reported. But it also finds chunks
 * that a slow deleter is about to mark dead, and so may stop before the real orphans. A thorough
 * pass goes to the end of the log.
 */
#define THOROUGH (UINT64_C(1) << 32)

/*
 * Pins a segment that has chunks. If it is then open or sealed, no cleaner has started on it, so
 * any later one will see the pin.
 */
static bool pin_chunks(struct write *write, uint32_t segment)
{
    if (!(segment_state(write->arena, segment) & STATE_CHUNKS))
        return false;
    lane_pin(write->lane, PIN_OTHER, segment);

    enum phase phase = state_phase(segment_state(write->arena, segment));
    return (phase == PHASE_OPEN || phase == PHASE_SEALED) &&
           segment_epoch(write->arena, segment) == arena_epoch(write->arena);
}

static uint64_t sweep_segment(struct write *write, uint32_t segment)
{
    struct arena *arena = write->arena;
    struct snapshot chunk, head;
    struct descriptor descriptor;
    struct walk walk;
    uint64_t found = 0;

    if (!pin_chunks(write, segment))
        return 0;
    lane_beat(write->lane);
    for (walk_start(&walk, arena, segment); walk_next(&walk, arena);) {
        chunk.record = walk.record;
        if (record_is_chunk(&chunk.record) &&
            snapshot_locate(arena, arena_hash(arena, chunk.record.key, chunk.record.key_len),
                            walk.location, &chunk) &&
            !(chunk.word & SLOT_DEAD) &&
            chunk_need(arena, &chunk.record, &head, &descriptor) == NEED_NONE &&
            chunk_mark_pinned_dead(write, &chunk))
            found += chunk.record.size;
    }
    return found;
}

/* Crash: the counts fall only after the pass has begun, so no orphan bytes are forgotten. */
static bool start_pass(struct arena *arena, bool urgent)
{
    struct sweep_control *control = sweep_control(arena);
    uint64_t pending = shared_load(&control->pending),
             reports = urgent ? shared_load(&control->reports) : 0;

    if (urgent ? !pending && !reports
               : pending <= layout_bytes(&arena->layout, log_segments(arena)) / 64)
        return false;
    shared_store(sweep_seek, &control->remaining, pending);
    if (shared_cas(sweep_start, &control->next, NO_SEGMENT,
                   arena->layout.first_segment | (urgent ? THOROUGH : 0))) {
        orphans_subtract(&control->pending, pending);
        orphans_subtract(&control->reports, reports);
    }
    return true;
}

bool sweep_step(struct write *write, bool urgent)
{
    struct arena *arena = write->arena;
    struct sweep_control *control = sweep_control(arena);
    uint64_t next, found = 0;

    if (shared_load(&control->next) == NO_SEGMENT && !start_pass(arena, urgent))
        return false;
    while (!found && (next = shared_load(&control->next)) != NO_SEGMENT) {
        if ((uint32_t)next >= arena_blocks(arena) ||
            !(next & THOROUGH || shared_load(&control->remaining))) {
            shared_store(sweep_found_all, &control->remaining, 0);
            (void)shared_cas(sweep_end, &control->next, next, NO_SEGMENT);
        } else if (shared_cas(sweep_advance, &control->next, next, next + 1)) {
            found = sweep_segment(write, (uint32_t)next);
        }
    }
    lane_unpin(write->lane, PIN_OTHER);
    orphans_subtract(&control->remaining, found);
    return true;
}
