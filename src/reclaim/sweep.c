#include "reclaim/sweep.h"

#include <sys/param.h>

#include "store/chunks.h"
#include "store/orphans.h"

/*
 * A pass ends once it has found as much as was owed. But it also finds chunks that a slow deleter
 * is about to bury, and then stops short of those that were meant. A thorough one goes to the end.
 */
#define THOROUGH (UINT64_C(1) << 32)

/* A segment that is open or sealed after the pin cannot be freed: its cleaner has yet to start. */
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

/* The debt is never forgotten before a pass has begun, wherever its starter dies. */
static bool start_pass(struct arena *arena, bool urgent)
{
    struct sweep_control *control = sweep_control(arena);
    uint64_t owed = shared_load(&control->owed),
             doubts = urgent ? shared_load(&control->doubts) : 0;

    if (urgent ? !owed && !doubts : owed <= layout_bytes(&arena->layout, log_segments(arena)) / 64)
        return false;
    shared_store(sweep_seek, &control->sought, owed);
    if (shared_cas(sweep_start, &control->next, NO_SEGMENT,
                   arena->layout.first_segment | (urgent ? THOROUGH : 0))) {
        orphans_subtract(&control->owed, owed);
        orphans_subtract(&control->doubts, doubts);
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
            !(next & THOROUGH || shared_load(&control->sought))) {
            shared_store(sweep_found_all, &control->sought, 0);
            (void)shared_cas(sweep_end, &control->next, next, NO_SEGMENT);
        } else if (shared_cas(sweep_advance, &control->next, next, next + 1)) {
            found = sweep_segment(write, (uint32_t)next);
        }
    }
    lane_unpin(write->lane, PIN_OTHER);
    orphans_subtract(&control->sought, found);
    return true;
}
