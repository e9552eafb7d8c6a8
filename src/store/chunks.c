#include "store/chunks.h"

#include <sys/param.h>

#include "store/orphans.h"

/*
 * Order: claiming the first chunk's slot is a full barrier, so whoever finds a chunk sees the
 * lane's `building` mark.
 */
uint64_t chunks_begin(struct write *write, bool timed, uint64_t bytes)
{
    chunks_abandon(write);
    store_choose_queue(write, timed, bytes);

    uint64_t id = store_mint(write);
    shared_store(lane_build, &write->lane->building, id);
    return id;
}

void chunks_published(struct write *write)
{
    if (chunks_pending(write))
        shared_release(lane_built, &write->lane->building, 0);
}

void chunks_abandon(struct write *write)
{
    const struct lane *lane = write->lane;
    uint64_t count = (lane->minted - lane->building) / ID_STEP;

    if (!chunks_pending(write))
        return;
    /* Only a damaged mark could stand for more chunks than the arena can hold. */
    if (count <= arena_limit(write->arena) / CHUNK_OVERHEAD)
        for (; count > 0; count--)
            chunk_mark_dead(write, lane->building + count * ID_STEP);
    chunks_published(write);
}

size_t chunk_capacity(struct write *write)
{
    struct tail tail;

    if (!log_tail(write->arena, write->lane, write->queue, write->epoch, CHUNK_OVERHEAD, &tail))
        return 0;
    return segment_bytes(write->arena) - volume_bytes(tail.written) - CHUNK_OVERHEAD;
}

bool chunk_publish(struct write *write, const struct record *draft, const struct tail *tail,
                   struct place *vacancy)
{
    chunks_note_orphan_bytes(write, draft->size);

    uint64_t location = log_append(write->arena, tail, draft);
    write->last_chunk = location;
    store_charge(write->lane, draft->size);
    if (store_insert_chunk(write, slot_make(vacancy->hash, location, 0), vacancy))
        return true;
    log_credit(write->arena, location, draft);
    return false;
}

bool chunk_mark_pinned_dead(struct write *write, struct snapshot *chunk)
{
    if (!store_change(write, chunk, chunk->word | SLOT_DEAD))
        return false;
    log_credit(write->arena, slot_location(chunk->word), &chunk->record);
    return true;
}

bool chunk_drop(struct write *write, struct snapshot *chunk)
{
    struct arena *arena = write->arena;

    if (!store_change(write, chunk, 0))
        return false;
    if (!(chunk->word & SLOT_DEAD) && !snapshot_cleared(arena, chunk)) {
        log_credit(arena, slot_location(chunk->word), &chunk->record);
        orphans_found(arena, chunk->record.size);
    }
    return true;
}

void chunk_mark_dead(struct write *write, uint64_t id)
{
    struct snapshot chunk;

    write->marked++;
    while (chunk_find(write->arena, id, &chunk) && !(chunk.word & SLOT_DEAD))
        if (snapshot_pin(write->arena, write->lane, PIN_OTHER, &chunk) &&
            chunk_mark_pinned_dead(write, &chunk))
            break;
}

void chunks_mark_value_dead(struct write *write, unsigned kind, const struct descriptor *descriptor)
{
    if (!write->arena->shapes[kind]->mark_dead(write, descriptor))
        orphans_add(write->arena, descriptor->bytes);
    lane_unpin(write->lane, PIN_OTHER);
}

static bool head_of(struct arena *arena, uint64_t id, struct snapshot *head,
                    struct descriptor *descriptor)
{
    while (snapshot_take(arena, head) && !(head->word & SLOT_TENTATIVE) &&
           record_is_head(&head->record)) {
        *descriptor = record_descriptor(&head->record);
        if (snapshot_intact(arena, head))
            return descriptor->id == id;
    }
    return false;
}

bool chunk_head(struct arena *arena, const struct record *chunk, struct snapshot *head,
                struct descriptor *descriptor)
{
    struct probe probe;

    for (probe_start(&probe, arena, chunk->field[FIELD_OWNER_HASH], &head->place);
         probe_next(&probe, arena);)
        if (head_of(arena, chunk->field[FIELD_OWNER_ID], head, descriptor))
            return true;
    return false;
}

/*
 * The builder is checked first: once it has finished, its head is either in the index or never will
 * be. A chunk that the present head does not reach is reached by no later head either.
 */
enum need chunk_need(struct arena *arena, const struct record *chunk, struct snapshot *head,
                     struct descriptor *descriptor)
{
    if (lanes_building(arena, chunk_id(chunk)))
        return NEED_BUILDER;
    if (!chunk_head(arena, chunk, head, descriptor))
        return arena_truncated(arena) ? NEED_BUILDER : NEED_NONE;
    return arena->shapes[head->record.kind]->reaches(arena, descriptor, chunk) ? NEED_HEAD
                                                                               : NEED_NONE;
}
