/*
 * Whoever finds a lane's holder dead adopts the lane, and so is its holder in every way. Recovery
 * works from the segments' states, and each step can be repeated, so the recovering process may
 * itself be killed.
 */
#include "reclaim/recover.h"

#include "reclaim/clean.h"
#include "store/orphans.h"
#include "store/reader_pins.h"

static bool lane_has(const struct write *write, uint64_t segment, enum phase phase)
{
    if (!segment_exists(write->arena, segment))
        return false;

    uint64_t state = segment_state(write->arena, (uint32_t)segment);
    return state_phase(state) == phase &&
           state_lane(state) == lane_number(write->arena, write->lane);
}

static void compact(struct write *write, uint32_t victim)
{
    clean_segment(write, victim, &(struct verdict){.policy = policy_of(write->arena)});
}

/*
 * A victim is finished before the open segments are sealed: the space for its survivors, taken from
 * the reserve, may be in one of them.
 */
static void finish_segments(struct write *write)
{
    struct arena *arena = write->arena;
    struct lane *lane = write->lane;
    uint32_t blocks = arena_blocks(arena);

    for (unsigned queue = 0; queue < QUEUES; queue++)
        if (lane->open[queue] && !lane_has(write, lane->open[queue], PHASE_OPEN))
            shared_store(recover_forget, &lane->open[queue], NO_SEGMENT);
    for (uint32_t segment = arena->layout.first_segment; segment < blocks; segment++) {
        if (lane_has(write, segment, PHASE_OPEN) && segment != lane->open[0] &&
            segment != lane->open[1])
            segment_seal(arena, segment, true);
        else if (lane_has(write, segment, PHASE_CLEANING))
            compact(write, segment);
    }
}

static void tidy(struct write *write)
{
    struct arena *arena = write->arena;
    struct lane *lane = write->lane;
    uint64_t suspects[] = {lane->open[0], lane->open[1], lane->pin[PIN_KEY], lane->pin[PIN_OTHER]};
    const size_t count = sizeof suspects / sizeof *suspects;

    /* The dead writer may have left a dead record uncounted in these segments. */
    for (size_t i = 0; i < count; i++)
        if (segment_exists(arena, suspects[i]))
            segment_mark(arena, (uint32_t)suspects[i], STATE_LOOSE);
    lane_unpin(lane, PIN_KEY);
    lane_unpin(lane, PIN_OTHER);

    shared_release(recover_unbuild, &lane->building, 0);
    if (lane->orphan_bytes)
        orphans_add(arena, lane->orphan_bytes);
    shared_store(recover_clear_orphans, &lane->orphan_bytes, 0);

    finish_segments(write);
    for (unsigned queue = 0; queue < QUEUES; queue++)
        if (lane->open[queue] == suspects[queue])
            log_seal(arena, lane, queue, true);
    for (size_t i = 0; i < count; i++) {
        uint32_t segment = (uint32_t)suspects[i];
        uint64_t state = segment_exists(arena, suspects[i]) ? segment_state(arena, segment) : 0;

        if (state & STATE_LOOSE && segment_take(arena, lane, segment, state))
            compact(write, segment);
    }
}

static void recover(struct arena *arena, struct lane *lane)
{
    uint64_t owner = shared_load(&lane->owner);
    struct write write;

    if (!owner || liveness_alive(&arena->liveness, owner) || !lane_take(arena, lane, owner))
        return;
    store_enter(&write, arena, lane, NULL);
    tidy(&write);
    /* In a truncated file, segments may have been missed. Give the lane back to its dead owner. */
    if (arena_truncated(arena)) {
        uatomic_store(&lane->owner, owner, CMM_RELEASE);
        return;
    }
    store_count(&write, LARDER_STAT_recoveries, 1);
    store_end(&write);
}

void recover_all(struct arena *arena)
{
    for (unsigned number = 0; arena_token(arena) && number < arena->layout.lanes; number++)
        recover(arena, lane_at(arena, number));
}

/* A lane's open segment, as seen without holding the lane. `slack` is its unwritten bytes. */
struct leftover {
    uint64_t age, slack, dead, deadline;
    bool cleared;
};

static bool leftover_of(struct arena *arena, const struct lane *lane, unsigned queue,
                        struct leftover *left)
{
    uint64_t number = shared_load(&lane->open[queue]);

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
static void take_back(struct write *write, struct lane *lane, unsigned queue, bool loose)
{
    if (lane == write->lane) {
        log_seal(write->arena, lane, queue, loose);
    } else if (lane_take(write->arena, lane, 0)) {
        log_seal(write->arena, lane, queue, loose);
        lane_release(lane);
    }
}

void recover_next_lane(struct write *write)
{
    struct arena *arena = write->arena;
    uint64_t round = shared_add(recover_round, &log_control(arena)->rounds, 1);
    struct lane *lane = lane_at(arena, (unsigned)(round % arena->layout.lanes));
    struct leftover left;

    if (lane == lane_at(arena, 0))
        reader_pins_collect(arena);
    if (lane == write->lane)
        return;
    recover(arena, lane);
    for (unsigned queue = 0; queue < QUEUES; queue++)
        if (leftover_of(arena, lane, queue, &left) &&
            (left.cleared || left.age > log_segments(arena) / 4))
            take_back(write, lane, queue, left.slack > segment_bytes(arena) / 4);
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

        for (unsigned queue = 0; queue < QUEUES; queue++) {
            if (!leftover_of(arena, lane, queue, &left))
                continue;

            /* Our own lane's unwritten space can be used without sealing. */
            bool has_space = left.slack >= size && size > 0;
            if (left.cleared || left.dead || due(left.deadline, now) ||
                policy_may_evict(policy, left.deadline) || (has_space && lane != write->lane))
                take_back(write, lane, queue, has_space);
        }
    }
}
