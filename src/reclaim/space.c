#include "reclaim/space.h"

#include "reclaim/claims.h"
#include "reclaim/effort.h"
#include "reclaim/recover.h"
#include "reclaim/sizing.h"
#include "waits/waits.h"

#define RESERVE_MIN 1 /* Free segments that even a removal must leave. */

/*
 * Free segments that an overdraft leaves. A removal pins the segment that the last one wrote to, so
 * a run of them must borrow a second before the first can be cleaned, and survivors may open one.
 */
#define OVERDRAFT_LEAVES (RESERVE_MIN + 3)

/* Slices of migrating. They are enough to free a page of any size, unless a writer is stopped. */
#define SQUEEZES_MAX 4096

const struct filling space_overdraft = {.evicts = false};

static bool overdraws(const struct write *write)
{
    return write->filling == &space_overdraft;
}

/*
 * If the policy must keep some items, the reserve has a segment per lane, as every lane could be
 * stopped while it holds one for survivors. Otherwise a cleaner that finds none can evict instead.
 */
unsigned space_reserve_for(const struct arena *arena, const struct policy *policy,
                           uint32_t segments)
{
    unsigned lanes = log_lanes_for(arena, segments);

    return policy->scope == SCOPE_ALL ? MIN(lanes, segments < 96 ? 2U : 4U) : lanes;
}

static bool fits(struct write *write, unsigned number, size_t size, struct tail *tail)
{
    return log_tail(write->arena, write->lane, number, write->epoch, size, tail);
}

static bool fits_any(struct write *write, size_t size, struct tail *tail)
{
    unsigned number = 0;

    while (number < TAIL_STUBS && !fits(write, number, size, tail))
        number++;
    return number < TAIL_STUBS;
}

bool space_reserve_is_complete(struct arena *arena)
{
    return pool_find(arena, space_reserve(arena) - 1) != NO_SEGMENT;
}

/*
 * Must this write restore the reserve before it uses the space in its open segment? If new items
 * could keep the space that a removal borrowed, a full cache would lose its reserve bit by bit.
 */
static bool must_restore_reserve(struct write *write, bool cleaned)
{
    struct arena *arena = write->arena;
    uint64_t *overdrawn = &log_control(arena)->overdrawn;

    if (overdraws(write))
        return false;
    if (!shared_load(overdrawn))
        return cleaned && policy_of(arena)->scope == SCOPE_ALL && !space_reserve_is_complete(arena);
    if (!space_reserve_is_complete(arena))
        return !write->shrinks;
    shared_store(space_repay, overdrawn, 0);
    return false;
}

/* What is left to try when the policy can free no space. */
static enum larder_status try_last_space(struct write *write, size_t size, struct tail *tail)
{
    struct arena *arena = write->arena;

    /* The only space may be in the segment that we pinned ourselves. */
    if (write->lane->pin[PIN_KEY] && !write->unpinned && !write->shrinks) {
        struct effort effort = {.size = size, .gathered = true};

        write->unpinned = true;
        lane_unpin(write->lane, PIN_KEY);
        while (!fits(write, write->queue, size, tail) && effort.rounds < 4 &&
               space_reclaim(write, &effort) == LARDER_OK)
            continue;
        return AGAIN;
    }
    if (!must_restore_reserve(write, false) && fits_any(write, size, tail))
        return LARDER_OK;
    if (!write->shrinks)
        return LARDER_FULL;
    shared_store(space_overdraw, &log_control(arena)->overdrawn, 1);
    if (log_open(arena, write->lane, write->queue, write->epoch, RESERVE_MIN) &&
        fits(write, write->queue, size, tail))
        return LARDER_OK;
    return LARDER_FULL;
}

/*
 * Seals the lane's own tails once they are old. One that the lane no longer writes to would
 * otherwise stay open, and so uncleaned, for ever: other writers seal the old tails of idle lanes
 * only.
 */
static void seal_old_tails(struct write *write)
{
    struct arena *arena = write->arena;

    for (unsigned number = 0; number < TAILS; number++) {
        uint64_t state = segment_state_if_any(arena, shared_load(&write->lane->open[number]));
        bool probation = number == QUEUE_PROBATION && policy_of(arena)->order == ORDER_TWO_QUEUES;

        if ((probation || number >= QUEUES) && state_phase(state) == PHASE_OPEN &&
            log_sequence(arena) - state_sequence(state) > log_segments(arena) / 4)
            log_seal(arena, write->lane, number, number >= QUEUES);
    }
}

/* Opens a segment, even one of the reserve, if that leaves `keep` free. */
static bool open_in_reserve(struct write *write, unsigned keep)
{
    struct arena *arena = write->arena;

    if (!log_open(arena, write->lane, write->queue, write->epoch, keep))
        return false;
    if (!space_reserve_is_complete(arena))
        shared_store(space_overdraw, &log_control(arena)->overdrawn, 1);
    return true;
}

static bool index_is_growing(struct arena *arena)
{
    struct migration now = migration_read(arena);

    return now.new_pages > now.pages;
}

/* Opens a segment or works toward one, without evicting. Returns false if it can do neither. */
static bool overdraw(struct write *write, unsigned *squeezes)
{
    return open_in_reserve(write, OVERDRAFT_LEAVES) ||
           (!index_is_growing(write->arena) && ++*squeezes <= SQUEEZES_MAX &&
            sizing_squeeze(write));
}

static enum larder_status find_tail(struct write *write, size_t size, struct tail *tail)
{
    struct arena *arena = write->arena;
    struct effort effort = {.size = size};
    enum larder_status status = LARDER_OK;
    unsigned squeezes = 0;

    while (status == LARDER_OK) {
        if (arena_epoch(arena) != write->epoch)
            return AGAIN;
        if (fits(write, write->queue, size, tail)) {
            if (!must_restore_reserve(write, effort.rounds > 0))
                return LARDER_OK;
        } else if (log_open(arena, write->lane, write->queue, write->epoch, space_reserve(arena))) {
            seal_old_tails(write);
            continue;
        } else if (overdraws(write) && overdraw(write, &squeezes)) {
            continue;
        }
        status = space_reclaim(write, &effort);
    }
    return status == LARDER_FULL ? try_last_space(write, size, tail) : status;
}

/* The chores that are done about once per segment. */
static void do_segment_chores(struct write *write, uint64_t sequence_before)
{
    struct arena *arena = write->arena;

    if (log_sequence(arena) == sequence_before)
        return;
    policy_advance(arena);
    recover_next_lane(write);
    if (tier_size(arena))
        claims_remind(write, 1);
    if (pool_free(arena) < shared_load(&tier_of(arena)->wake_below))
        wake(arena, HASH_OF_UPKEEP);
}

static bool fills_without_evicting(const struct write *write)
{
    return write->filling && !write->filling->evicts && !overdraws(write);
}

static enum larder_status refuse_filling(void)
{
    return fail(LARDER_FULL, "the items that must stay do not fit; choose a greater size");
}

/*
 * Finds space in a new arena without cleaning. Leaves a segment that a removal can borrow. Later
 * writes restore the rest of the reserve.
 */
static enum larder_status fill_log(struct write *write, size_t size, struct tail *tail)
{
    while (!fits(write, write->queue, size, tail))
        if (!open_in_reserve(write, RESERVE_MIN + 1) && !sizing_squeeze(write))
            return fits_any(write, size, tail) ? LARDER_OK : refuse_filling();
    return LARDER_OK;
}

enum larder_status space_in_log_slowly(struct write *write, size_t size, struct tail *tail)
{
    if (write->filling && write->filling->step && !fits(write, write->queue, size, tail)) {
        enum larder_status status =
            write->filling->step(write->filling->arg, segment_bytes(write->arena));

        if (status != LARDER_OK)
            return status;
    }
    if (fills_without_evicting(write))
        return fill_log(write, size, tail);

    uint64_t sequence = log_sequence(write->arena);
    enum larder_status status = find_tail(write, size, tail);

    do_segment_chores(write, sequence);
    return status;
}

/*
 * A growing index would take even the segments that an overdraft leaves for removals. Once it
 * cannot grow, the overdraft adds nothing to a crowded page, where the chunks of removals need
 * slots too.
 */
static bool may_grow_index(struct write *write)
{
    return !overdraws(write) || pool_find(write->arena, OVERDRAFT_LEAVES) != NO_SEGMENT;
}

/* Upkeep has fallen behind, or the index cannot grow. Cleaning then frees slots by evicting. */
enum larder_status space_in_index_slowly(struct write *write, uint64_t hash, struct place *place)
{
    struct arena *arena = write->arena;
    uint64_t sequence = log_sequence(arena);
    struct effort effort = {0};
    enum larder_status status = LARDER_OK;

    /* At any load, a few keys in a million meet a long run of full buckets. */
    if (may_grow_index(write) && !sizing_overloaded(arena) &&
        index_vacancy(arena, hash, PROBE_MAX, place))
        return LARDER_OK;
    while (status == LARDER_OK && !index_vacancy(arena, hash, CROWDED_STEPS, place)) {
        bool relieved = may_grow_index(write) && sizing_relieve(write);

        if (relieved && index_vacancy(arena, hash, PROBE_MAX, place))
            break;
        if (relieved)
            continue;
        if (fills_without_evicting(write))
            status = refuse_filling();
        else if (!home_find(arena, route_of(arena, place->shape, hash).first + place->draining,
                            hash, &place->spot) &&
                 shape_holds(arena, place->shape) && !arena_retired(arena) &&
                 !arena_truncated(arena))
            status = fail_damaged("a page of its index is missing");
        else
            status = space_reclaim(write, &effort);
    }
    if (status == LARDER_FULL && (write->shrinks || write->filling) && !overdraws(write) &&
        index_vacancy(arena, hash, PROBE_MAX, place))
        status = LARDER_OK;
    do_segment_chores(write, sequence);
    return status;
}
