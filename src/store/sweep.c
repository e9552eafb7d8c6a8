#include "store/sweep.h"

#include <sys/param.h>

#include "store/pieces.h"

struct sweep_control {
    uint64_t owed;   /* Since the present pass began. */
    uint64_t sought; /* What the present pass has yet to find. */
    uint64_t next;   /* Its next segment, perhaps with THOROUGH, or NO_SEGMENT between passes. */
    uint64_t doubts; /* How often anything has been owed since a thorough pass began. */
};

const struct region_spec sweep_control_region = {1, PLACE_KEPT,
                                                 .fixed = sizeof(struct sweep_control)};

/*
 * A pass ends once it has found as much as was owed. But it also finds pieces that a slow deleter
 * is about to bury, and then stops short of those that were meant. A thorough one goes to the end.
 */
#define THOROUGH (UINT64_C(1) << 32)

static struct sweep_control *control_of(const struct arena *arena)
{
    return arena->region[REGION_SWEEP_CONTROL];
}

void sweep_owe(struct arena *arena, uint64_t bytes)
{
    shared_add(sweep_owe, &control_of(arena)->owed, MIN(bytes, arena_limit(arena)));
    shared_add(sweep_owe, &control_of(arena)->doubts, 1);
}

/* Returns what it could not take. */
static uint64_t take_from(uint64_t *debt, uint64_t bytes)
{
    for (;;) {
        uint64_t seen = shared_load(debt), taken = MIN(seen, bytes);

        if (!taken || shared_cas(sweep_repay, debt, seen, seen - taken))
            return bytes - taken;
    }
}

void sweep_repay(struct arena *arena, uint64_t bytes)
{
    take_from(&control_of(arena)->owed, take_from(&control_of(arena)->sought, bytes));
}

void sweep_forgive(struct arena *arena)
{
    sweep_repay(arena, UINT64_MAX);
}

uint64_t sweep_debt(const struct arena *arena)
{
    return shared_load(&control_of(arena)->owed) + shared_load(&control_of(arena)->sought);
}

/* A segment that is open or sealed after the pin cannot be freed: its cleaner has yet to start. */
static bool pin_pieces(struct write *write, uint32_t segment)
{
    if (!(segment_state(write->arena, segment) & STATE_PIECES))
        return false;
    lane_pin(write->lane, PIN_OTHER, segment);

    enum phase phase = state_phase(segment_state(write->arena, segment));
    return (phase == PHASE_OPEN || phase == PHASE_SEALED) &&
           segment_epoch(write->arena, segment) == arena_epoch(write->arena);
}

static uint64_t sweep_segment(struct write *write, uint32_t segment)
{
    struct arena *arena = write->arena;
    struct sight piece, head;
    struct whole whole;
    struct walk walk;
    uint64_t found = 0;

    if (!pin_pieces(write, segment))
        return 0;
    lane_beat(write->lane);
    for (walk_start(&walk, arena, segment); walk_next(&walk, arena);) {
        piece.record = walk.record;
        if (record_is_piece(&piece.record) &&
            sight_locate(arena, arena_hash(arena, piece.record.key, piece.record.key_len),
                         walk.location, &piece) &&
            !(piece.word & SLOT_DOOMED) &&
            piece_need(arena, &piece.record, &head, &whole) == NEED_NONE &&
            piece_doom(write, &piece))
            found += piece.record.size;
    }
    return found;
}

/* The debt is never forgotten before a pass has begun, wherever its starter dies. */
static bool start_pass(struct arena *arena, bool urgent)
{
    struct sweep_control *control = control_of(arena);
    uint64_t owed = shared_load(&control->owed),
             doubts = urgent ? shared_load(&control->doubts) : 0;

    if (urgent ? !owed && !doubts : owed <= layout_bytes(&arena->layout, log_segments(arena)) / 64)
        return false;
    shared_store(sweep_seek, &control->sought, owed);
    if (shared_cas(sweep_start, &control->next, NO_SEGMENT,
                   arena->layout.first_segment | (urgent ? THOROUGH : 0))) {
        take_from(&control->owed, owed);
        take_from(&control->doubts, doubts);
    }
    return true;
}

bool sweep_step(struct write *write, bool urgent)
{
    struct arena *arena = write->arena;
    struct sweep_control *control = control_of(arena);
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
    take_from(&control->sought, found);
    return true;
}
