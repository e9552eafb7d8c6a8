#include "tree/txn.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/array.h"
#include "store/read.h"
#include "tree/node_cache.h"

void txn_start(struct txn *txn, struct arena *arena, const struct descriptor *descriptor,
               struct node *stock, size_t stock_count)
{
    txn_start_empty(txn);
    txn->arena = arena;
    txn->id = descriptor->id;
    txn->bytes = descriptor->bytes;
    txn->stock = stock;
    txn->stock_end = stock + stock_count;
    txn->retired = txn->retired_few;
    txn->retired_capacity = RETIRED_FEW;
    /* These checks bound every walk, and keep a damaged id from being used as a draft's address. */
    if ((descriptor->root[0] | descriptor->root[1]) & DRAFT ||
        !arena_holds(arena, 0, descriptor->bytes) ||
        descriptor->length > descriptor->bytes + NODE_MAX)
        txn_fail(txn, TXN_LOST);
}

void txn_end(struct txn *txn)
{
    for (struct node *node; (node = txn->allocated); free(node))
        txn->allocated = node->next_allocated;
    if (txn->retired != txn->retired_few)
        free(txn->retired);
    if (caa_likely(!txn->blobs))
        return;
    for (size_t i = 0; i < txn->blob_count; i++)
        free(txn->blobs[i].bytes);
    free(txn->blobs);
}

bool txn_out_of_memory(struct txn *txn)
{
    return txn_sound(txn) && txn_fail(txn, fail_heap());
}

/* Shows progress, so that a long write does not look stopped and a long read keeps its pin. */
static void show_progress(struct txn *txn)
{
    if (txn->write)
        lane_beat(txn->write->lane);
    if (txn->reader_pin)
        reader_pin_renew(txn->reader_pin);
}

static void copy_range(void *buf, size_t size, const unsigned char *body, size_t length,
                       size_t offset)
{
    if (offset < length)
        shared_read(buf, body + offset, MIN(size, length - offset));
}

size_t txn_fetch(struct txn *txn, uint64_t id, size_t offset, void *buf, size_t size)
{
    const struct cached_node *copy = txn->node_cache ? node_cache_find(txn->node_cache, id) : NULL;
    struct snapshot chunk;

    if (!txn_sound(txn))
        return 0;
    if (++txn->fetches % 64 == 0)
        show_progress(txn);
    if (copy) {
        copy_range(buf, size, copy->body, copy->length, offset);
        return copy->length;
    }

    struct key key = key_make(txn->arena, &id, sizeof id);
    store_prefetch_lines(txn->arena, key.hash, NODE_MAX / CACHE_LINE);
    while (snapshot_find(txn->arena, &key, SPACE_CHUNKS, &chunk) &&
           chunk.record.field[FIELD_OWNER_ID] == txn->id && chunk.record.body_len > 0) {
        copy_range(buf, size, chunk.record.body, chunk.record.body_len, offset);
        if (snapshot_intact(txn->arena, &chunk))
            return chunk.record.body_len;
    }
    return txn_fail(txn, TXN_LOST);
}

static struct node *take_node(struct txn *txn)
{
    struct node *node = txn->free;

    if (!txn_sound(txn))
        return NULL;
    if (node) {
        txn->free = node->next_free;
    } else if (txn->stock < txn->stock_end) {
        node = txn->stock++;
    } else if ((node = malloc(sizeof *node))) {
        node->next_allocated = txn->allocated;
        txn->allocated = node;
        txn->allocations++;
        show_progress(txn);
    } else {
        txn_out_of_memory(txn);
        return NULL;
    }
    node->id = DRAFT | (uintptr_t)node;
    return node;
}

/* As txn_fetch(), of a whole node. */
static FAST_PATH size_t fetch_node(struct txn *txn, uint64_t id, struct node *node)
{
    struct sighting *stored = &node->stored;

    if (caa_likely(!txn->node_cache && (txn->fetches + 1) % 64 &&
                   plain_find_chunk(txn->arena, id, txn->id, stored) &&
                   stored->length <= NODE_MAX)) {
        shared_read(node_body(node), sighting_body(txn->arena, stored), stored->length);
        txn->fetches++;
        if (caa_likely(sighting_intact(txn->arena, stored)))
            return stored->length;
    }
    stored->slot = NULL;
    return txn_fetch(txn, id, 0, node_body(node), NODE_MAX);
}

struct node *txn_load(struct txn *txn, enum style style, uint64_t id)
{
    struct node *node = take_node(txn);
    size_t length = node ? fetch_node(txn, id, node) : 0;

    if (!length || !node_accept(node, style, length) || node->header.size != length ||
        node->header.count == 0) {
        txn_fail(txn, TXN_LOST);
        return NULL;
    }
    node->id = id;
    return node;
}

struct node *txn_new(struct txn *txn, enum style style, unsigned level)
{
    struct node *node = take_node(txn);

    if (node)
        node_start(node, style, level);
    return node;
}

struct node *txn_unpack(struct txn *txn, enum style style, const void *bytes, size_t size)
{
    struct node *node = take_node(txn);

    if (node)
        shared_read(node_body(node), bytes, MIN(size, NODE_MAX));
    if (node && node_accept(node, style, size) && node->header.level == 0)
        return node;
    txn_fail(txn, TXN_LOST);
    return NULL;
}

void txn_draft(struct txn *txn, struct node *node)
{
    if (node_is_draft(node))
        return;
    txn_retire(txn, node->id, node->header.size);
    /* With no write, the chunk is marked in a later call, when the sighting no longer holds. */
    if (txn->write && txn_sound(txn)) {
        txn->retired[txn->retired_count - 1].stored = node->stored;
        if (txn->retired_count <= RETIRED_FEW)
            txn_prefetch_draft(txn->write, txn->retired_count);
    }
    node->id = DRAFT | (uintptr_t)node;
}

static bool widen_retired(struct txn *txn)
{
    bool few = txn->retired == txn->retired_few;
    struct retired *ids = array_reserve(few ? NULL : txn->retired, &txn->retired_capacity,
                                        txn->retired_count + 1, sizeof *ids);

    if (!ids)
        return txn_out_of_memory(txn);
    if (few)
        memcpy(ids, txn->retired_few, sizeof txn->retired_few);
    txn->retired = ids;
    return true;
}

void txn_retire(struct txn *txn, uint64_t id, size_t length)
{
    if (chunk_bytes(length) > txn->bytes)
        txn_fail(txn, TXN_LOST);
    if (!txn_sound(txn) || (txn->retired_count == txn->retired_capacity && !widen_retired(txn)))
        return;
    txn->retired[txn->retired_count++] = (struct retired){.id = id};
    txn->retired_bytes += chunk_bytes(length);
    txn->bytes -= chunk_bytes(length);
}

enum larder_status value_admit(const struct arena *arena, uint64_t bytes, uint64_t more)
{
    uint64_t most = log_value_max(arena);

    if (caa_likely(more <= most && bytes <= most - more))
        return LARDER_OK;
    return fail(LARDER_TOO_BIG, "the collection would take more than the limit of %s, %s",
                SIZE_TEXT(most),
                most < LARDER_VALUE_MAX
                    ? "a quarter of the cache; split it over several keys, or raise the size"
                    : "which is the same in any cache; split it over several keys");
}

FAST_PATH uint64_t txn_add(struct txn *txn, const void *body, size_t length)
{
    uint64_t id = 0;

    if (!txn_sound(txn))
        return 0;
    if (!chunks_pending(txn->write)) {
        uint64_t value_id = chunks_begin(txn->write, txn->timed, txn->bytes + length);

        if (!txn->id)
            txn->id = value_id;
    }
    txn->status = plain_add_chunk(txn->write, txn->id, body, length, &id);
    if (caa_likely(txn->status == LARDER_OK))
        upkeep_if_due(txn->write);
    else if (txn->status == LARDER_MISS)
        txn->status = write_chunk(txn->write, txn->id, body, length, 0, &id);
    txn->bytes += chunk_bytes(length);
    return id;
}

/*
 * Crash: after the head has changed, retired chunks that no head reaches. The lane has noted them
 * as orphan bytes, so its recovery has the sweep look for them.
 */
enum larder_status txn_publish(struct txn *txn, struct record *draft)
{
    if (!txn_sound(txn))
        return txn->status;
    if (txn->retired_count)
        chunks_note_orphan_bytes(txn->write, txn->retired_bytes);

    enum larder_status status = write_put(txn->write, draft);
    for (size_t i = 0; status == LARDER_OK && i < txn->retired_count; i++) {
        chunk_mark_sighted_dead(txn->write, txn->retired[i].id, &txn->retired[i].stored);
        lane_beat(txn->write->lane);
    }
    return status;
}
