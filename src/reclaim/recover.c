/*
 * Whoever finds a lane's holder dead adopts the lane, and so is its holder in every way. Recovery
 * works from the segments' states, and each step can be repeated, so the recovering process may
 * itself be killed.
 */
#include "reclaim/recover.h"

#include "index/migration.h"
#include "index/move.h"
#include "reclaim/clean.h"
#include "reclaim/space.h"
#include "store/orphans.h"
#include "store/reader_pins.h"

/* An idle lane's victim is taken from it once this many segments have been opened meanwhile. */
#define VICTIM_AGE_MAX 16

static void compact_if_loose(struct write *write, uint64_t segment)
{
    struct verdict verdict = verdict_to_compact(write->arena);
    struct candidate victim = {(uint32_t)segment, segment_state_if_any(write->arena, segment)};

    if (victim.state & STATE_LOOSE && clean_begin(write, victim, &verdict))
        clean_finish(write);
}

/* The pins name any page that the dead holder had just advanced the frontier past. */
static void tidy_index(struct arena *arena, struct lane *lane)
{
    page_release(arena, lane, lane->opening);
    page_release(arena, lane, lane->pin[PIN_OLD_PAGE]);
    move_recover(arena, lane);
}

static void tidy_chunks(struct arena *arena, struct lane *lane)
{
    shared_release(recover_unbuild, &lane->building, 0);
    if (lane->orphan_bytes)
        orphans_add(arena, lane->orphan_bytes);
    shared_store(recover_clear_orphans, &lane->orphan_bytes, 0);
}

/*
 * The dead writer may have left a dead record uncounted in its open, pinned or victim segments.
 * They are marked loose, so that they are cleaned early, or at once if `thorough`.
 *
 * A victim is finished before the open segments are sealed: the space for its survivors, taken from
 * the reserve, may be in one of them.
 */
static void tidy(struct write *write, bool thorough)
{
    struct arena *arena = write->arena;
    struct lane *lane = write->lane;
    uint64_t suspects[TAILS + 3] = {
        [TAILS] = lane->victim, lane->pin[PIN_KEY], lane->pin[PIN_OTHER]};
    const size_t count = sizeof suspects / sizeof *suspects;

    shared_read(suspects, lane->open, sizeof lane->open);
    for (size_t i = 0; i < count; i++)
        if (state_holds_records(segment_state_if_any(arena, suspects[i])))
            segment_mark(arena, (uint32_t)suspects[i], STATE_LOOSE);
    tidy_index(arena, lane);
    lane_unpin_all(lane);
    tidy_chunks(arena, lane);

    for (unsigned tail = 0; tail < TAILS; tail++)
        if (lane->open[tail] && !segment_owned(arena, lane, lane->open[tail], PHASE_OPEN))
            shared_store(recover_forget, &lane->open[tail], NO_SEGMENT);
    if (segment_owned(arena, lane, lane->opening, PHASE_OPEN) &&
        lane_tail_of(lane, lane->opening) == TAILS)
        segment_seal(arena, (uint32_t)lane->opening, true);
    segment_put_back(arena, lane);
    if (thorough || !space_reserve_is_complete(arena))
        compact_if_loose(write, suspects[TAILS]);
    for (unsigned tail = 0; tail < TAILS; tail++)
        if (lane->open[tail] == suspects[tail])
            log_seal(arena, lane, tail, true);
    for (size_t i = 0; thorough && i < count; i++)
        compact_if_loose(write, suspects[i]);
}

static void recover(struct arena *arena, unsigned number, bool thorough)
{
    struct lane *lane = lane_at(arena, number);
    uint64_t owner = shared_load(&lane->owner);
    struct write write;

    if (!owner || liveness_alive(&arena->liveness, owner) || !lane_take(arena, lane, owner))
        return;
    if (number >= arena->layout.lanes) {
        lane_release(lane);
        return;
    }
    store_enter(&write, arena, NULL, NULL);
    write.lane = lane;
    tidy(&write, thorough);
    /* In a truncated file, segments may have been missed. Give the lane back to its dead owner. */
    if (arena_truncated(arena)) {
        uatomic_store(&lane->owner, owner, CMM_RELEASE);
        return;
    }
    store_count(&write, LARDER_STAT_recoveries, 1);
    store_end(&write);
}

/* Telling who is dead takes a descriptor, which the program may have closed a moment ago. */
void recover_all(struct arena *arena)
{
    liveness_repair(&arena->liveness);
    for (unsigned number = 0; arena_token(arena) && number < lanes_all(arena); number++)
        recover(arena, number, true);
}

/* A lane's open segment, as seen without holding the lane. `slack` is its unwritten bytes. */
struct leftover {
    uint64_t age, slack, dead, deadline;
    bool cleared;
};

static bool leftover_of(struct arena *arena, const struct lane *lane, unsigned tail,
                        struct leftover *left)
{
    uint64_t number = shared_load(&lane->open[tail]);

    if (!segment_exists(arena, number))
        return false;

    const struct segment *entry = segment_at(arena, (uint32_t)number);
    *left = (struct leftover){
        .age = log_sequence(arena) - state_sequence(shared_load(&entry->state)),
        .slack = segment_bytes(arena) - volume_bytes(shared_load(&entry->written)),
        .dead = shared_load(&entry->dead),
        .deadline = shared_load(&entry->expired_by[0]),
        .cleared = segment_epoch(arena, (uint32_t)number) != arena_epoch(arena),
    };
    return true;
}

/* Seals a segment of our own lane, or of one that is idle. */
static void take_back(struct write *write, struct lane *lane, unsigned tail, bool loose)
{
    if (lane == write->lane) {
        log_seal(write->arena, lane, tail, loose);
    } else if (lane_take(write->arena, lane, 0)) {
        log_seal(write->arena, lane, tail, loose);
        lane_release(lane);
    }
}

static void take_back_victim(struct arena *arena, struct lane *lane)
{
    if (shared_load(&lane->victim) && lane_take(arena, lane, 0)) {
        segment_put_back(arena, lane);
        lane_release(lane);
    }
}

void recover_next_lane(struct write *write)
{
    struct arena *arena = write->arena;
    uint64_t round = shared_add(recover_round, &log_control(arena)->rounds, 1);
    unsigned number = (unsigned)(round % lanes_all(arena));
    struct lane *lane = lane_at(arena, number);
    struct leftover left;

    if (number == 0)
        reader_pins_collect(arena);
    if (lane == write->lane)
        return;
    recover(arena, number, false);
    if (log_sequence(arena) - shared_load(&lane->upkeep.taken_at) > VICTIM_AGE_MAX)
        take_back_victim(arena, lane);
    for (unsigned tail = 0; tail < TAILS; tail++)
        if (leftover_of(arena, lane, tail, &left) &&
            (left.cleared || left.age > log_segments(arena) / 4))
            take_back(write, lane, tail, left.slack > segment_bytes(arena) / 4);
}

void seal_idle_segments(struct write *write, const struct policy *policy, size_t size)
{
    struct arena *arena = write->arena;
    uint64_t now = clock_now();
    struct leftover left;

    recover_all(arena);
    reader_pins_collect(arena);
    for (unsigned number = 0; number < arena->layout.lanes; number++) {
        struct lane *lane = lane_at(arena, number);

        take_back_victim(arena, lane);
        for (unsigned tail = 0; tail < TAILS; tail++) {
            if (!leftover_of(arena, lane, tail, &left))
                continue;

            /* Our own lane's unwritten space can be used without sealing. */
            bool has_space = left.slack >= size && size > 0;
            if (left.cleared || left.dead || due(left.deadline, now) ||
                policy_may_evict(policy, left.deadline) || (has_space && lane != write->lane))
                take_back(write, lane, tail, has_space);
        }
    }
}

void seal_idle_segment(struct write *write, uint32_t segment, uint64_t state)
{
    struct lane *lane = lane_at(write->arena, state_lane(state) % write->arena->layout.lanes);
    unsigned tail = lane_tail_of(lane, segment);

    if (state_phase(state) == PHASE_CLEANING)
        take_back_victim(write->arena, lane);
    else if (tail < TAILS)
        take_back(write, lane, tail, true);
}
