/* Starting a write in a lane that is free, and giving the lane back. */
#include "store/chunks.h"

void store_enter(struct write *write, struct arena *arena, struct lane *lane, const struct key *key)
{
    memset(write, 0, offsetof(struct write, found));
    write->arena = arena;
    write->lane = lane;
    write->epoch = arena_epoch(arena);
    if (key)
        write->key = *key;
    if (lane)
        lane_unpin_all(lane);
}

void store_prefetch_for_write(const struct arena *arena, uint64_t hash)
{
    index_prefetch_to_write(index_home(arena, hash), hash);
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

void store_end(struct write *write)
{
    struct lane *lane = write->lane;

    if (!lane)
        return;
    if (caa_unlikely(lane->building | lane->declared | lane->orphan_bytes)) {
        chunks_abandon(write);
        shared_store(lane_undeclare, &lane->declared, 0);
        shared_store(lane_clear_orphans, &lane->orphan_bytes, 0);
    }
    lane_release(lane);
    write->lane = NULL;
}
