#include "reclaim/write.h"

#include "reclaim/recover.h"
#include "reclaim/space.h"
#include "store/overlay.h"

/* Checking for dead holders takes system calls, so it is done only once the lanes have stalled. */
static bool wait_for_lanes(struct arena *arena, struct patience *patience, bool big_only)
{
    if (patience->stalled && patience->round % 4 == 0)
        recover_all(arena);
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
    lane_unpin_all(*lane);
    return LARDER_OK;
}

enum larder_status write_begin(struct write *write, struct arena *arena, const struct key *key)
{
    bool private = key && key->overlay;

    if (caa_likely(!private && store_try_begin(write, arena, key)))
        return LARDER_OK;

    store_enter(write, arena, NULL, key);
    return private ? arena_writable(arena) : await_lane(arena, &write->lane);
}

static bool others_leave_space(struct arena *arena, const struct lane *lane, uint64_t bytes)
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
    if (!others_leave_space(arena, lane, bytes))
        return false;
    shared_swap(lane_declare, &lane->declared, bytes);
    return others_leave_space(arena, lane, bytes);
}

enum larder_status write_declare(struct write *write, uint64_t bytes)
{
    struct arena *arena = write->arena;
    struct patience patience = {0};

    if (bytes < 2 * segment_bytes(arena) || write->key.overlay)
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

bool write_try_declare(struct write *write, uint64_t bytes)
{
    return bytes < 2 * segment_bytes(write->arena) || admitted(write->arena, write->lane, bytes);
}

static enum larder_status space_for_stub(struct write *write, size_t size, struct tail *tail)
{
    unsigned queue = write->queue;

    write->queue = TAIL_STUBS;

    enum larder_status status = space_in_log(write, size, tail);
    write->queue = queue;
    return status;
}

enum larder_status write_put(struct write *write, struct record *draft)
{
    enum larder_status status = LARDER_OK;
    struct place vacancy;
    struct tail tail;

    draft->key = write->key.bytes;
    draft->key_len = write->key.length;
    if (caa_unlikely(write->key.overlay)) {
        record_measure(draft);
        return overlay_put(write->key.overlay, draft, write->shrinks);
    }
    if (record_is_lease(draft))
        write->origin = ORIGIN_COPY;
    store_choose_queue(write, draft->field[FIELD_DEADLINE], record_measure(draft));
    draft->options = (draft->options & ~OPTION_COPY) | (write->copy ? OPTION_COPY : 0);
    if (!write->occupied)
        status = space_in_index(write, write->key.hash, &vacancy);
    if (status == LARDER_OK)
        status = caa_unlikely(record_is_stub(draft)) ? space_for_stub(write, draft->size, &tail)
                                                     : space_in_log(write, draft->size, &tail);
    return status == LARDER_OK ? store_publish(write, draft, &tail, &vacancy) : status;
}

enum larder_status write_chunk_at(struct write *write, uint64_t id, uint64_t offset,
                                  const void *body, size_t length, unsigned options, uint64_t *name)
{
    struct arena *arena = write->arena;
    struct record draft = {
        .kind = KIND_CHUNK,
        .options = options,
        .key = (const unsigned char *)name,
        .key_len = sizeof *name,
        .body = body,
        .body_len = length,
        .field =
            {[FIELD_OWNER_ID] = id, [FIELD_NOTE] = offset, [FIELD_OWNER_HASH] = write->key.hash},
    };
    struct place place;
    struct tail tail;

    /* Each page that a write touches in a retired arena is allocated again. */
    if (arena_retired(arena))
        return fail_removed();
    *name = store_mint(write);
    lane_beat(write->lane);

    uint64_t hash = arena_hash(arena, name, sizeof *name);
    enum larder_status status = space_in_index(write, hash, &place);
    if (status == LARDER_OK)
        status = space_in_log(write, record_measure(&draft), &tail);
    if (status != LARDER_OK)
        return status;
    if (!chunk_publish(write, &draft, &tail, &place))
        return AGAIN;
    upkeep_if_due(write);
    return LARDER_OK;
}
