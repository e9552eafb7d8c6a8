#include "tree/node_cache.h"

#include <stdlib.h>

#include "tree/blob.h"

/* The cache is emptied once it holds this many times the collection's size. */
#define VERSIONS_KEPT 4

static int by_id(const struct cached_node *one, const struct cached_node *other)
{
    return (one->id > other->id) - (one->id < other->id);
}

RB_GENERATE_INTERNAL(copies, cached_node, links, by_id, __attribute__((unused)) static)

struct cached_node *node_cache_find(struct node_cache *node_cache, uint64_t id)
{
    return RB_FIND(copies, &node_cache->copies, &(struct cached_node){.id = id});
}

/* Caches a chunk. A missing one does not fail the transaction, as the rest are worth caching. */
static struct cached_node *keep(struct txn *txn, uint64_t id)
{
    struct node_cache *node_cache = txn->node_cache;
    struct cached_node *copy = node_cache_find(node_cache, id);
    struct snapshot chunk;

    if (copy)
        return copy;
    while (txn_sound(txn) && chunk_find(txn->arena, id, &chunk)) {
        if (!(copy = malloc(sizeof *copy + chunk.record.body_len))) {
            txn_out_of_memory(txn);
            break;
        }
        *copy = (struct cached_node){
            .older = node_cache->newest, .id = id, .length = chunk.record.body_len};
        shared_read(copy->body, chunk.record.body, copy->length);
        if (snapshot_intact(txn->arena, &chunk)) {
            RB_INSERT(copies, &node_cache->copies, copy);
            node_cache->bytes += copy->length;
            return node_cache->newest = copy;
        }
        free(copy);
    }
    return NULL;
}

static bool gather_text(struct txn *txn, const struct text *text)
{
    for (uint64_t i = 0; i < blob_chunks(txn->arena, text); i++)
        if (!keep(txn, blob_chunk_id(text, i)))
            return false;
    return true;
}

static bool gather(struct txn *txn, enum style style, uint64_t id, unsigned above)
{
    struct cached_node *copy = keep(txn, id);

    if (!copy || copy->complete || copy->round == txn->node_cache->round)
        return copy && copy->complete;
    copy->round = txn->node_cache->round;

    struct node *node = txn_load(txn, style, id);
    if (!node || node->header.level >= above)
        return txn_fail(txn, TXN_LOST);

    bool complete = true;
    for (unsigned at = 0; at < node->header.count; at++) {
        struct entry entry;

        node_entry(node, at, &entry);
        if (node->header.level > 0)
            complete &= gather(txn, style, entry.child, node->header.level);
        else
            complete &= gather_text(txn, &entry.name) && gather_text(txn, &entry.value);
    }
    txn_release(txn, node);
    return copy->complete = complete;
}

void node_cache_gather(struct node_cache *node_cache, struct txn *txn,
                       const struct descriptor *descriptor, enum style ordered)
{
    bool complete = true;

    if (node_cache->id != descriptor->id || node_cache->bytes / VERSIONS_KEPT > descriptor->bytes)
        node_cache_empty(node_cache);
    node_cache->id = descriptor->id;
    node_cache->round++;
    txn->node_cache = node_cache;
    for (unsigned i = 0; i < 2 && txn_sound(txn); i++)
        if (descriptor->root[i])
            complete &= gather(txn, i ? ordered : STYLE_HASHED, descriptor->root[i], HEIGHT_MAX);
    if (!complete)
        txn_fail(txn, TXN_LOST);
}

void node_cache_empty(struct node_cache *node_cache)
{
    for (struct cached_node *copy; (copy = node_cache->newest); free(copy))
        node_cache->newest = copy->older;
    *node_cache = (struct node_cache){.round = node_cache->round};
}
