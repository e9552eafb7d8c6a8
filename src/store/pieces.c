#include "store/pieces.h"

#include <sys/param.h>

#include "store/room.h"
#include "store/sweep.h"

void pieces_stake(struct write *write, uint64_t bytes)
{
    shared_store(lane_stake, &write->lane->at_stake, write->lane->at_stake + bytes);
}

/* Order: the first piece's claim is a full barrier, so whoever finds a piece sees this mark. */
uint64_t pieces_begin(struct write *write, bool timed, uint64_t bytes)
{
    pieces_abandon(write);
    store_choose_queue(write, timed, bytes);

    uint64_t id = store_mint(write);
    shared_store(lane_build, &write->lane->building, id);
    return id;
}

void pieces_published(struct write *write)
{
    if (pieces_pending(write))
        shared_release(lane_built, &write->lane->building, 0);
}

void pieces_abandon(struct write *write)
{
    const struct lane *lane = write->lane;
    uint64_t names = (lane->minted - lane->building) / NAME_STEP;

    if (!pieces_pending(write))
        return;
    /* Only damage leaves a mark that is further back than the arena has room for. */
    if (names <= arena_limit(write->arena) / PIECE_OVERHEAD)
        for (; names > 0; names--)
            piece_bury(write, lane->building + names * NAME_STEP);
    pieces_published(write);
}

size_t piece_room(struct write *write)
{
    struct tail tail;

    if (!log_tail(write->arena, write->lane, write->queue, write->epoch, PIECE_OVERHEAD, &tail))
        return 0;
    return segment_bytes(write->arena) - volume_bytes(tail.written) - PIECE_OVERHEAD;
}

/* No one else inserts this name, so the claim is final. */
enum larder_status piece_add(struct write *write, uint64_t id, const void *body, size_t length,
                             unsigned options, uint64_t *name)
{
    struct arena *arena = write->arena;
    struct record draft = {
        .kind = KIND_PIECE,
        .options = options,
        .key = (const unsigned char *)name,
        .key_len = sizeof *name,
        .body = body,
        .body_len = length,
        .field = {[FIELD_OWNER_ID] = id, [FIELD_OWNER_HASH] = write->key.hash},
    };
    struct place place;
    struct tail tail;

    /* Each page that a write touches in a retired arena is allocated again. */
    if (arena_retired(arena))
        return fail_removed();
    *name = store_mint(write);
    lane_beat(write->lane);

    uint64_t hash = arena_hash(arena, name, sizeof *name);
    enum larder_status status = room_in_index(write, hash, &place);
    if (status == LARDER_OK)
        status = room_in_log(write, record_measure(&draft), &tail);
    if (status != LARDER_OK)
        return status;

    pieces_stake(write, draft.size);
    uint64_t location = log_append(arena, &tail, &draft);
    if (index_claim(arena, hash, slot_make(hash, location, 0), &place))
        return LARDER_OK;
    log_credit(arena, location, &draft);
    return AGAIN;
}

bool piece_doom(struct write *write, struct sight *piece)
{
    if (!index_change(piece->place.slot, &piece->word, piece->word | SLOT_DOOMED))
        return false;
    log_credit(write->arena, slot_location(piece->word), &piece->record);
    return true;
}

bool piece_drop(struct write *write, struct sight *piece, uint64_t hash)
{
    struct arena *arena = write->arena;

    if (!index_change(piece->place.slot, &piece->word, 0))
        return false;
    index_vacated(arena, hash, &piece->place);
    write->vacated++;
    if (!(piece->word & SLOT_DOOMED) && !sight_cleared(arena, piece)) {
        log_credit(arena, slot_location(piece->word), &piece->record);
        sweep_repay(arena, piece->record.size);
    }
    return true;
}

void piece_bury(struct write *write, uint64_t name)
{
    struct sight piece;

    while (piece_find(write->arena, name, &piece) && !(piece.word & SLOT_DOOMED))
        if (sight_pin(write->arena, write->lane, PIN_OTHER, &piece) && piece_doom(write, &piece))
            break;
}

void pieces_bury_whole(struct write *write, unsigned kind, const struct whole *whole)
{
    if (!write->arena->shapes[kind]->bury(write, whole))
        sweep_owe(write->arena, whole->bytes);
    lane_unpin(write->lane, PIN_OTHER);
}

static bool head_of(struct arena *arena, uint64_t id, struct sight *head, struct whole *whole)
{
    while (sight_take(arena, head) && !(head->word & SLOT_TENTATIVE) &&
           record_is_head(&head->record)) {
        *whole = record_whole(&head->record);
        if (sight_intact(arena, head))
            return whole->id == id;
    }
    return false;
}

bool piece_head(struct arena *arena, const struct record *piece, struct sight *head,
                struct whole *whole)
{
    struct probe probe;

    for (probe_start(&probe, arena, piece->field[FIELD_OWNER_HASH]); probe_next(&probe, arena);) {
        head->place = probe.place;
        if (head_of(arena, piece->field[FIELD_OWNER_ID], head, whole))
            return true;
    }
    return false;
}

/*
 * If the builder has finished, its head is there to be found, or never will be. And a piece that
 * the present head does not reach, no later head will.
 */
enum need piece_need(struct arena *arena, const struct record *piece, struct sight *head,
                     struct whole *whole)
{
    if (lanes_building(arena, piece_name(piece)))
        return NEED_BUILDER;
    if (!piece_head(arena, piece, head, whole))
        return arena_truncated(arena) ? NEED_BUILDER : NEED_NONE;
    return arena->shapes[head->record.kind]->reaches(arena, whole, piece) ? NEED_HEAD : NEED_NONE;
}
