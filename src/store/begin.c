/* Getting a lane for a write, and giving it back. */
#include "policy/ghosts.h"
#include "store/pieces.h"
#include "store/recover.h"

void store_enter(struct write *write, struct arena *arena, struct lane *lane, const struct key *key)
{
    memset(write, 0, offsetof(struct write, found));
    write->arena = arena;
    write->lane = lane;
    write->epoch = arena_epoch(arena);
    if (key)
        write->key = *key;
}

/* A new key needs all of these, and would otherwise wait for each in turn. */
void store_prefetch_for_write(const struct arena *arena, uint64_t hash)
{
    __builtin_prefetch(index_home(arena, hash), 1);
    __builtin_prefetch(index_second(arena, hash));
    __builtin_prefetch(ghost_entry(arena, hash));
}

bool store_try_begin(struct write *write, struct arena *arena, const struct key *key)
{
    if (key)
        store_prefetch_for_write(arena, key->hash);

    struct lane *lane = arena_token(arena) ? lane_try(arena) : NULL;

    if (lane)
        store_enter(write, arena, lane, key);
    return lane;
}

/* Asking who is dead takes system calls, so it waits until the lanes have stood still. */
static bool wait_for_lanes(struct arena *arena, struct patience *patience, bool big_only)
{
    if (patience->stalled && patience->round % 4 == 0)
        store_recover_all(arena);
    return patience_wait(patience, lanes_progress(arena, big_only)) && !arena_retired(arena);
}

static enum larder_status await_lane(struct arena *arena, struct lane **lane)
{
    struct patience patience = {0};
    enum larder_status status = arena_need_token(arena);

    if (status != LARDER_OK)
        return status;
    while (!(*lane = lane_try(arena)))
        if (!wait_for_lanes(arena, &patience, false))
            return fail(LARDER_BUSY,
                        "stopped writers have held all %u lanes for %d ms; resume or kill the "
                        "stopped processes (`larder ls NAME` lists those attached)",
                        log_lanes(arena), LARDER_BUSY_MS);
    return LARDER_OK;
}

enum larder_status store_begin(struct write *write, struct arena *arena, const struct key *key)
{
    if (caa_likely(store_try_begin(write, arena, key)))
        return LARDER_OK;

    store_enter(write, arena, NULL, key);
    return await_lane(arena, &write->lane);
}

static bool others_leave_room(struct arena *arena, const struct lane *lane, uint64_t bytes)
{
    uint64_t log = layout_bytes(&arena->layout, log_segments(arena));
    uint64_t others = lanes_declared(arena) - lane->declared;

    return !others || (others < log / 2 && others + bytes <= log / 5 * 4);
}

/*
 * A writer that must wait declares nothing, or other waiters would take that for progress.
 *
 * Order: the swap is a full barrier, so of two writers that declare at once, one sees the other.
 */
static bool admitted(struct arena *arena, struct lane *lane, uint64_t bytes)
{
    if (!others_leave_room(arena, lane, bytes))
        return false;
    shared_swap(lane_declare, &lane->declared, bytes);
    return others_leave_room(arena, lane, bytes);
}

enum larder_status store_declare(struct write *write, uint64_t bytes)
{
    struct arena *arena = write->arena;
    struct patience patience = {0};

    if (bytes < 2 * segment_bytes(arena))
        return LARDER_OK;
    while (!admitted(arena, write->lane, bytes)) {
        /* Small writes need the lane meanwhile. */
        store_end(write);
        if (!wait_for_lanes(arena, &patience, true))
            return fail(LARDER_BUSY,
                        "stopped writers of big values have held half the cache for %d ms; resume "
                        "or kill the stopped processes (`larder ls NAME` lists those attached)",
                        LARDER_BUSY_MS);

        enum larder_status status = await_lane(arena, &write->lane);
        if (status != LARDER_OK)
            return status;
    }
    return LARDER_OK;
}

void store_end(struct write *write)
{
    struct lane *lane = write->lane;

    if (!lane)
        return;
    if (caa_unlikely(lane->building | lane->declared | lane->at_stake)) {
        pieces_abandon(write);
        shared_store(lane_undeclare, &lane->declared, 0);
        shared_store(lane_unstake, &lane->at_stake, 0);
    }
    lane_release(lane);
    write->lane = NULL;
}
