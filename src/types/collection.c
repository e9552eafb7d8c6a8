#include "types/collection.h"

#include <sys/param.h>

#include "store/overlay.h"
#include "store/read.h"
#include "types/chain.h"

#define MEMBER_OVERHEAD 3 /* The fewest bytes that a node adds to a member. */
#define LOSSES_BEFORE_NODE_CACHE 2
#define ROUNDS_BEFORE_PIN 4
#define LOSSES_BEFORE_ANY_PIN 16

static bool writes(const struct collection *it)
{
    return it->job->access >= ACCESS_WRITE;
}

/* The tree that has every member, also while the collection is small. */
static struct tree *main_tree(struct collection *it, enum larder_type type)
{
    return type == LARDER_HASH || type == LARDER_SET ? &it->hashed : &it->ordered;
}

static void unpack_small(struct collection *it, enum larder_type type, const struct record *record)
{
    struct tree *tree = main_tree(it, type);
    struct node *leaf = txn_unpack(&it->txn, tree->style, record->body, record->body_len);

    if (!leaf || leaf->header.count == 0 || leaf->header.size != record->body_len) {
        txn_fail(&it->txn, TXN_LOST);
    } else if (type == LARDER_LIST) {
        it->end[LEFT] = leaf;
    } else {
        tree->root = leaf->id;
        tree->count = leaf->header.count;
    }
}

static void unpack_ends(struct collection *it, const struct record *record)
{
    size_t done = sizeof it->descriptor;

    for (enum side side = LEFT; side <= RIGHT; side++) {
        it->end[side] =
            txn_unpack(&it->txn, STYLE_LISTED, record->body + done, record->body_len - done);
        if (!it->end[side] || it->end[side]->header.count > it->ordered.count) {
            txn_fail(&it->txn, TXN_LOST);
            return;
        }
        it->ordered.count -= it->end[side]->header.count;
        done += it->end[side]->header.size;
    }
}

void collection_unpack(struct collection *it, struct arena *arena, enum larder_type type,
                       const struct record *record)
{
    it->exists = record;
    it->small = !record || !record_is_head(record);
    it->ends_changed = it->emptied = it->drafted = false;
    it->answer = 0;
    it->descriptor = it->small ? (struct descriptor){0} : record_descriptor(record);
    it->end[LEFT] = it->end[RIGHT] = NULL;
    txn_start(&it->txn, arena, &it->descriptor, it->stock, STOCK);
    tree_start(&it->hashed, &it->txn, STYLE_HASHED, it->descriptor.root[0], it->descriptor.length);
    tree_start(&it->ordered, &it->txn, ordered_style(type), it->descriptor.root[1],
               it->descriptor.length);
    if (record && it->small)
        unpack_small(it, type, record);
    else if (record && type == LARDER_LIST)
        unpack_ends(it, record);
}

/* A lower bound on the bytes that the given members will take. */
static uint64_t given_bytes(const struct job *job)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < job->count && bytes <= LARDER_VALUE_MAX; i++)
        bytes += MEMBER_OVERHEAD + MIN(job->given[i].length, LARDER_VALUE_MAX) +
                 (job->type == LARDER_HASH ? MIN(job->given[i].value_len, LARDER_VALUE_MAX) : 0);
    return bytes;
}

static enum larder_status begin_write(struct collection *it)
{
    bool shrinks = it->job->access == ACCESS_SHRINK;
    uint64_t bytes = shrinks ? 0 : given_bytes(it->job);
    enum larder_status status = write_begin(&it->write, it->arena, it->key);

    it->write.shrinks = shrinks;
    if (status == LARDER_OK)
        status = value_admit(it->arena, 0, bytes);
    return status == LARDER_OK ? write_declare(&it->write, bytes) : status;
}

void collection_begin(struct collection *it, struct arena *arena, const struct key *key,
                      const struct job *job)
{
    memset(it, 0, offsetof(struct collection, end));
    it->job = job;
    it->arena = arena;
    it->key = key;
    it->status = writes(it) ? begin_write(it) : LARDER_OK;
    if (it->status == LARDER_OK)
        it->status = AGAIN;
}

static enum larder_status refuse_type(enum larder_type wanted)
{
    switch (wanted) {
    case LARDER_HASH:
        return fail_wrong_type("a hash");
    case LARDER_LIST:
        return fail_wrong_type("a list");
    case LARDER_SET:
        return fail_wrong_type("a set");
    default:
        return fail_wrong_type("a sorted set");
    }
}

/*
 * Helps a reader that keeps having to start over. Once it has wasted about as much work as copying
 * the whole collection would take, it fills a node cache. A reader pin takes space from writers, so
 * it is only for a reader that is too slow even then.
 */
static void help_starved_reader(struct collection *it)
{
    if (it->node_cache.round >= ROUNDS_BEFORE_PIN || it->losses >= LOSSES_BEFORE_ANY_PIN) {
        reader_pin_take(it->arena, &it->reader_pin, it->job->type, &it->descriptor);
        it->txn.reader_pin = &it->reader_pin;
    }
    if (it->wasted * NODE_MAX >= it->descriptor.bytes / 2)
        node_cache_gather(&it->node_cache, &it->txn, &it->descriptor, it->ordered.style);
}

/* A step of a transaction goes on from the drafts of the last one. `record` is NULL if absent. */
static void resume(struct collection *it, const struct record *record)
{
    struct overlay *overlay = it->key->overlay;

    if (overlay->unpacked) {
        it->exists = true;
        it->hashed.changed = it->ordered.changed = false;
        return;
    }
    txn_end(&it->txn);
    collection_unpack(it, it->arena, it->job->type, record);
    overlay->unpacked = record;
}

static enum larder_status look(struct collection *it)
{
    const struct job *job = it->job;
    struct snapshot *found = &it->write.found;
    bool live = writes(it) ? store_look(&it->write)
                           : store_read(it->arena, it->key, job->access == ACCESS_LOOK, found);

    if (!live && arena_truncated(it->arena))
        return arena_refuse_truncated(it->arena);
    if (live && found->record.kind != job->type)
        return refuse_type(job->type);
    if (caa_unlikely(it->key->overlay)) {
        resume(it, live ? &found->record : NULL);
        return LARDER_OK;
    }
    if (live && writes(it)) {
        enum larder_status status = priority_heed(&it->priority, &it->write);

        if (status != LARDER_OK)
            return status;
    }
    collection_unpack(it, it->arena, job->type, live ? &found->record : NULL);
    if (writes(it)) {
        it->txn.write = &it->write;
        it->txn.timed = live && found->record.field[FIELD_DEADLINE];
    } else if (live && !snapshot_intact(it->arena, found)) {
        txn_fail(&it->txn, AGAIN);
    } else if (caa_unlikely(it->losses >= LOSSES_BEFORE_NODE_CACHE) && !it->small) {
        help_starved_reader(it);
    }
    return LARDER_OK;
}

bool collection_open(struct collection *it)
{
    while (it->status == AGAIN) {
        if (it->job->members)
            members_clear(it->job->members);
        it->status = look(it);
        if (it->status != LARDER_OK)
            continue;
        if (txn_sound(&it->txn))
            return true;
        collection_close(it, LARDER_OK);
    }
    if (writes(it)) {
        priority_give_up(&it->priority, &it->write);
        write_end(&it->write);
    } else if (caa_unlikely(it->losses)) {
        reader_pin_release(it->arena, &it->reader_pin);
        node_cache_empty(&it->node_cache);
    }
    return false;
}

static size_t append_node(unsigned char *body, size_t length, struct node *node)
{
    memcpy(body + length, node_body(node), node->header.size);
    return length + node->header.size;
}

/*
 * Declares the drafts' size, which is known only now. If that has to wait, the lookup of the key is
 * stale, and the attempt starts again.
 */
static void declare_drafts(struct collection *it, uint64_t bytes)
{
    struct write *write = &it->write;
    const struct lane *lane = write->lane;
    uint64_t beat = lane->beat;

    if (!txn_sound(&it->txn) || bytes <= lane->declared)
        return;
    it->txn.status = write_declare(write, bytes);
    if (write->lane != lane || lane->beat != beat)
        txn_fail(&it->txn, AGAIN);
}

uint64_t collection_unsaved_bytes(const struct collection *it)
{
    return tree_unsaved_bytes(&it->hashed) + tree_unsaved_bytes(&it->ordered) + it->txn.blob_bytes;
}

uint64_t collection_admit(struct collection *it, bool shrinks)
{
    uint64_t unsaved = collection_unsaved_bytes(it);

    if (!shrinks && it->txn.bytes + unsaved > it->descriptor.bytes)
        txn_admit(&it->txn, unsaved);
    return unsaved;
}

size_t collection_save(struct collection *it, unsigned char *body)
{
    struct descriptor descriptor = {.length = collection_length(it)};
    size_t length = sizeof descriptor;

    descriptor.root[0] = tree_save(&it->hashed);
    descriptor.root[1] = tree_save(&it->ordered);
    for (enum side side = LEFT; side <= RIGHT && it->end[side]; side++) {
        blobs_save(&it->txn, it->end[side]);
        length = append_node(body, length, it->end[side]);
    }
    descriptor.id = it->txn.id;
    descriptor.bytes = it->txn.bytes;
    memcpy(body, &descriptor, sizeof descriptor);
    return length;
}

static size_t pack_large(struct collection *it, unsigned char *body)
{
    declare_drafts(it, collection_admit(it, it->write.shrinks));
    /* If the key has changed, the swap will fail, so write no chunks for it. */
    if (it->exists && !snapshot_unchanged(it->arena, &it->write.found))
        txn_fail(&it->txn, AGAIN);
    return collection_save(it, body);
}

/*
 * In a transaction, the head only describes the collection. The bytes are a lower bound, which
 * keeps its drafts from filling the heap.
 */
static size_t describe_large(struct collection *it, unsigned char *body)
{
    struct txn *txn = &it->txn;
    uint64_t unsaved = txn->allocations * (NODE_MAX / 8) + txn->blob_bytes;
    struct descriptor descriptor = {txn->id, txn->bytes + unsaved, collection_length(it), {0}};

    if (!it->write.shrinks)
        txn_fail(txn, value_admit(it->arena, 0, unsaved));
    memcpy(body, &descriptor, sizeof descriptor);
    return sizeof descriptor;
}

/* The drafts have changed, so a failure here is final for them. */
static enum larder_status publish_privately(struct collection *it, struct record *draft)
{
    if (txn_sound(&it->txn))
        txn_fail(&it->txn, write_put(&it->write, draft));
    it->drafted = true;
    it->key->overlay->unpacked = it->key->overlay->now.live;
    return it->txn.status;
}

static enum larder_status publish(struct collection *it)
{
    enum larder_type type = it->job->type;
    unsigned char body[HEAD_BODY_MAX];

    if (collection_length(it) == 0)
        return it->exists ? store_remove(&it->write) : LARDER_OK;

    struct record draft = it->exists ? it->write.found.record : (struct record){.kind = type};
    draft.field[FIELD_TOKEN] = draft.field[FIELD_PRIORITY] = 0;
    draft.options = it->small ? 0 : OPTION_HEAD;
    if (it->small) {
        struct node *leaf =
            type == LARDER_LIST ? it->end[LEFT] : draft_by_id(main_tree(it, type)->root);

        draft.body = node_body(leaf);
        draft.body_len = leaf->header.size;
    } else {
        draft.body = body;
        draft.body_len = (it->key->overlay ? describe_large : pack_large)(it, body);
    }
    return it->key->overlay ? publish_privately(it, &draft) : txn_publish(&it->txn, &draft);
}

/* The status after TXN_LOST. A new key has only this write's chunks, which only a clear removes. */
static enum larder_status status_of_lost_chunk(const struct collection *it)
{
    if (it->exists || it->key->overlay)
        return chain_broken(it->arena, &it->write.found);
    return arena_epoch(it->arena) != it->write.epoch ? AGAIN
                                                     : fail_damaged("a new chunk is missing");
}

void collection_close(struct collection *it, enum larder_status status)
{
    if (!txn_sound(&it->txn))
        status = it->txn.status;
    else if (status == LARDER_OK && collection_changed(it))
        status = publish(it);
    else if (it->exists && it->job->access != ACCESS_LOOK)
        store_warm(it->arena, &it->write.found);
    it->status = status == TXN_LOST ? status_of_lost_chunk(it) : status;
    if (caa_unlikely(it->key->overlay))
        return;
    txn_end(&it->txn);
    /* Abandon them now, or priority_give_up() would publish these chunks with the old head. */
    if (it->status != LARDER_OK && writes(it) && it->write.lane)
        chunks_abandon(&it->write);
    if (it->status != AGAIN)
        return;
    it->losses++;
    it->wasted += it->txn.fetches;
    if (writes(it))
        priority_note_loss(&it->priority);
}

enum larder_status collection_copy(struct collection *it, const struct text *text, void *buf,
                                   size_t size)
{
    it->answer = text->length;
    if (text->length > size)
        return LARDER_SHORT_BUFFER;
    text_copy(&it->txn, text, buf);
    return LARDER_OK;
}

struct run collection_run(const struct collection *it, int64_t start, int64_t stop)
{
    int64_t length = (int64_t)collection_length(it);

    start = start < 0 ? MAX(start + length, 0) : start;
    stop = stop < 0 ? stop + length : MIN(stop, length - 1);
    return start > stop ? (struct run){0, 0}
                        : (struct run){(uint64_t)start, (uint64_t)(stop - start + 1)};
}

struct run collection_end_run(const struct collection *it, enum side side, uint64_t count)
{
    count = MIN(count, collection_length(it));
    return (struct run){side == LEFT ? 0 : collection_length(it) - count, count};
}
