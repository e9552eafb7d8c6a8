#include "admin/copy/export.h"

#include <stdlib.h>

#include "near/link.h"
#include "types/chain.h"
#include "types/elements.h"
#include "types/extents.h"
#include "types/zset.h"

/* Too big for the stack. */
struct exporter {
    struct arena *arena;
    struct visitor *visitor;
    struct collection collection;
};

static enum larder_status fail_written(void)
{
    return fail(LARDER_CHANGED, "the cache was written to while it was copied; try again");
}

/* ---- Values. Each returns LARDER_CORRUPT or TXN_LOST if a part is missing or malformed. ---- */

static enum larder_status append_body(struct exporter *job, const struct snapshot *snapshot)
{
    struct transit *item = job->visitor->item;
    size_t length = body_length(&snapshot->record);
    unsigned char *plain;

    if (length > LARDER_VALUE_MAX - item->length)
        return LARDER_CORRUPT;

    enum larder_status status = transit_extend(item, length, &plain);
    if (status != LARDER_OK)
        return status;

    bool sound = body_unpack(&snapshot->record, plain, length);
    if (!snapshot_intact(job->arena, snapshot))
        return fail_written();
    item->compressed |= (snapshot->record.options & OPTION_COMPRESSED) != 0;
    return sound ? pace_step(job->visitor->pace, length) : LARDER_CORRUPT;
}

static enum larder_status append_extent(struct exporter *job, const struct extent *extent)
{
    enum larder_status status = LARDER_OK;
    struct snapshot chunk;

    for (uint64_t ordinal = 0; status == LARDER_OK && ordinal < extent->count; ordinal++)
        status = chunk_find(job->arena, extent_id(extent, ordinal), &chunk)
                     ? append_body(job, &chunk)
                     : LARDER_CORRUPT;
    return status;
}

static enum larder_status read_string(struct exporter *job, const struct snapshot *found)
{
    if (!record_is_head(&found->record))
        return append_body(job, found);

    struct descriptor descriptor = record_descriptor(&found->record);
    struct snapshot rest = *found;
    enum larder_status status = LARDER_OK;
    struct extents extents;

    rest.record = chain_rest(&found->record);
    if (!extents_read(job->arena, &descriptor, rest.record.body_len, &extents))
        return LARDER_CORRUPT;
    for (size_t i = 0; status == LARDER_OK && i < extents.count; i++)
        status = append_extent(job, &extents.at[i]);
    if (status == LARDER_OK && rest.record.body_len > 0)
        status = append_body(job, &rest);
    return status == LARDER_OK && job->visitor->item->length != descriptor.length ? LARDER_CORRUPT
                                                                                  : status;
}

/* A blob is copied chunk by chunk, so that a huge one shows progress. */
static void copy_text(struct exporter *job, const struct text *text, unsigned char *to)
{
    struct txn *txn = &job->collection.txn;

    if (!text->blob)
        text_copy(txn, text, to);
    for (uint64_t i = 0; txn_sound(txn) && i < blob_chunks(job->arena, text); i++) {
        struct text part = {.length =
                                blob_chunk_length(job->arena, text, i) - sizeof(struct node_header),
                            .blob = blob_chunk_id(text, i)};

        text_copy(txn, &part, to);
        to += part.length;
        txn_fail(txn, pace_step(job->visitor->pace, part.length));
    }
}

static enum larder_status add_member(struct exporter *job, struct entry *entry)
{
    struct transit *item = job->visitor->item;
    double score = zset_score_of(entry->order);
    unsigned char *texts;

    if (item->type == LARDER_LIST)
        entry->name = text_of(NULL, 0);
    else if (item->type == LARDER_ZSET)
        entry->value = text_of(&score, sizeof score);

    enum larder_status status = transit_add_member(item, (uint32_t)entry->name.length,
                                                   (uint32_t)entry->value.length, &texts);
    if (status != LARDER_OK)
        return status;
    copy_text(job, &entry->name, texts);
    copy_text(job, &entry->value, texts + entry->name.length);
    return pace_step(job->visitor->pace, 0);
}

static enum larder_status read_collection(struct exporter *job, const struct snapshot *found)
{
    const struct job look = {.type = found->record.kind, .access = ACCESS_LOOK};
    struct collection *it = &job->collection;
    struct tree *tree = look.type == LARDER_ZSET ? &it->ordered : &it->hashed;
    struct entry entry;

    collection_begin(it, job->arena, NULL, &look);
    collection_unpack(it, job->arena, look.type, &found->record);
    for (uint64_t rank = 0; txn_sound(&it->txn) && rank < collection_length(it); rank++)
        if (look.type == LARDER_LIST ? elements_get(it, rank, &entry)
                                     : tree_get(tree, rank, &entry))
            txn_fail(&it->txn, add_member(job, &entry));
    txn_end(&it->txn);
    return it->txn.status;
}

/* ---- Items ---- */

static void describe(struct arena *arena, const struct snapshot *found, struct transit *item)
{
    const struct record *record = &found->record;
    unsigned warmth = slot_warmth(found->word);

    item->type = record->kind;
    item->flags = record->flags;
    item->deadline = record->field[FIELD_DEADLINE];
    item->token = record->field[FIELD_TOKEN];
    item->note = record->field[FIELD_NOTE];
    item->footprint = record->size;
    if (record_is_head(record))
        item->footprint += MIN(record_descriptor(record).bytes, arena_size(arena));
    item->queue = state_queue(segment_state(arena, snapshot_segment(arena, found)));
    item->heat = warmth & WARMTH_HEAT;
    item->read = warmth & WARMTH_READ;
    item->copy = record_is_copy(record);
    item->spilled = record_is_stub(record);
    item->lost = record_is_lost(arena, record);
    item->key_len = record->key_len;
    shared_read(item->key, record->key, record->key_len);
}

static enum larder_status offer(struct exporter *job, const struct walk *walk)
{
    struct arena *arena = job->arena;
    struct visitor *visitor = job->visitor;
    struct snapshot found;

    if (!record_is_item(&walk->record) ||
        !snapshot_locate(arena, arena_hash(arena, walk->record.key, walk->record.key_len),
                         walk->location, &found) ||
        !snapshot_take(arena, &found) || found.word & SLOT_TENTATIVE ||
        snapshot_cleared(arena, &found))
        return LARDER_OK;
    describe(arena, &found, visitor->item);
    if (slot_location(found.word) != walk->location || !snapshot_intact(arena, &found))
        return fail_written();
    if (!visitor->wants(visitor))
        return LARDER_OK;
    transit_clear(visitor->item);

    enum larder_status status = found.record.kind == LARDER_STRING ? read_string(job, &found)
                                                                   : read_collection(job, &found);
    if (!snapshot_unchanged(arena, &found))
        return fail_written();
    if (status == LARDER_CORRUPT || status == TXN_LOST)
        return LARDER_OK;
    return status == LARDER_OK ? visitor->take(visitor) : status;
}

static enum larder_status walk_segment(struct exporter *job, uint32_t segment)
{
    enum larder_status status = LARDER_OK;
    struct walk walk;

    for (walk_start(&walk, job->arena, segment);
         status == LARDER_OK && walk_next(&walk, job->arena);) {
        status = pace_step(job->visitor->pace, walk.record.key_len);
        if (status == LARDER_OK)
            status = offer(job, &walk);
    }
    return status;
}

static enum larder_status walk_log(struct exporter *job)
{
    struct arena *arena = job->arena;
    uint32_t blocks = MAX(log_end(arena), 1);
    struct aged_segment *segments = calloc(blocks, sizeof *segments);
    enum larder_status status = LARDER_OK;
    size_t count = 0;

    if (!segments)
        return fail_copy_heap();
    for (uint32_t segment = arena->layout.first_segment; segment < blocks; segment++) {
        uint64_t state = segment_state(arena, segment);

        if (state_holds_records(state))
            segments[count++] =
                segment_aged(segment, state_sequence(state), state_phase(state) == PHASE_OPEN);
    }
    segments_sort(segments, count);
    for (size_t i = 0; status == LARDER_OK && i < count; i++)
        status = walk_segment(job, segments[i].segment);
    free(segments);
    return status;
}

enum larder_status export_walk(struct arena *arena, struct visitor *visitor)
{
    if (link_state(arena) == LARDER_LINK_DOWN)
        return LARDER_OK;

    uint64_t sequence = log_sequence(arena);
    struct exporter *job = malloc(sizeof *job);
    if (!job)
        return fail_copy_heap();
    job->arena = arena;
    job->visitor = visitor;

    enum larder_status status = walk_log(job);
    free(job);
    if (status == LARDER_OK && (arena_retired(arena) || log_sequence(arena) != sequence))
        return fail_written();
    return status;
}
