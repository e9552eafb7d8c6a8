/*
 * A tree transaction is one attempt's view of one version of a collection: the nodes that it has
 * copied out, the drafts that it has made of them, and the chunks that the next version will no
 * longer need.
 *
 * The status keeps the first failure. After that, nothing more is found or changed, so callers can
 * carry on and check the status once, at the end.
 */
#ifndef TREE_TXN_H
#define TREE_TXN_H

#include "reclaim/write.h"
#include "store/reader_pins.h"
#include "tree/node.h"

/* A chunk is missing or malformed. That means damage only if the key still has this version. */
#define TXN_LOST ((enum larder_status)30)

#define fail_heap()                                                                                \
    fail(LARDER_NO_MEMORY, "the heap has no room for the members; work on fewer at a time")

#define RETIRED_FEW 16

struct retired {
    uint64_t id;
    struct sighting stored;
};

/* A blob that is kept on the heap until its tree is saved. Its id is DRAFT | its number from 1. */
struct draft_blob {
    unsigned char *bytes;
    size_t length;
    uint64_t order;
    uint64_t saved_as; /* Its first chunk's id, or 0. */
};

struct txn {
    struct arena *arena;
    enum larder_status status;
    uint64_t id, bytes; /* From the descriptor. `bytes` follows each chunk added or retired. */
    uint64_t fetches;

    /* The caller may set these after starting. */
    struct write *write;
    bool timed;
    bool unlimited; /* The limit on one value's size does not apply. */
    struct reader_pin *reader_pin;
    struct node_cache *node_cache;

    /* With no `write`, long texts become draft blobs. */
    struct draft_blob *blobs;
    size_t blob_count, blob_capacity;
    uint64_t blob_bytes;  /* Of those that are not retired. */
    uint64_t allocations; /* Of nodes. */

    struct node *stock, *stock_end, *free, *allocated;
    struct retired *retired;
    uint64_t retired_bytes;
    size_t retired_count, retired_capacity;
    struct retired retired_few[RETIRED_FEW];
};

/*
 * `stock` is the caller's supply of nodes: the heap is used only once that has run out. One search
 * of one tree needs HEIGHT_MAX nodes.
 */
void txn_start(struct txn *txn, struct arena *arena, const struct descriptor *descriptor,
               struct node *stock, size_t stock_count);
void txn_end(struct txn *txn);

/* Makes one that can only be ended. */
static inline void txn_start_empty(struct txn *txn)
{
    memset(txn, 0, offsetof(struct txn, retired_few));
}

static inline bool txn_sound(const struct txn *txn)
{
    return caa_likely(txn->status == LARDER_OK);
}

/* Records a failure, unless there already is one. Always returns false. */
static inline bool txn_fail(struct txn *txn, enum larder_status status)
{
    if (txn_sound(txn))
        txn->status = status;
    return false;
}

bool txn_out_of_memory(struct txn *txn);

/* ---- Reading ---- */

/* Copies up to `size` bytes of a chunk from an offset. Returns its full length, or 0 on failure. */
size_t txn_fetch(struct txn *txn, uint64_t id, size_t offset, void *buf, size_t size);

/* Each returns a node, or NULL on failure. A stored node is never empty. */
struct node *txn_load(struct txn *txn, enum style style, uint64_t id);
struct node *txn_new(struct txn *txn, enum style style, unsigned level);

/* Returns a draft copy of the leaf that starts at `bytes` in the arena, within `size` bytes. */
struct node *txn_unpack(struct txn *txn, enum style style, const void *bytes, size_t size);

/* The node that a draft's id points to. */
static inline struct node *draft_by_id(uint64_t id)
{
    union {
        uint64_t address;
        struct node *node;
    } draft = {id & ~DRAFT};

    return draft.node;
}

/* Frees a node for reuse within the transaction. */
static inline void txn_release(struct txn *txn, struct node *node)
{
    node->next_free = txn->free;
    txn->free = node;
}

/* ---- Writing ---- */

static inline uint64_t chunk_bytes(size_t length)
{
    return CHUNK_OVERHEAD + record_padded(length);
}

/* Prefetches the bucket of a draft's future id. chunks_begin() takes the lane's next id first. */
static inline void txn_prefetch_draft(const struct write *write, uint64_t ordinal)
{
    uint64_t id = lane_next_id(write->arena, write->lane) + ordinal * ID_STEP;
    uint64_t hash = arena_hash(write->arena, &id, sizeof id);

    index_prefetch_to_write(index_home(write->arena, hash), hash);
}

/* Makes a node a draft, which may be changed, and retires its chunk. */
void txn_draft(struct txn *txn, struct node *node);

/* Retires a chunk: notes that the next version does not use it. `length` is that of its body. */
void txn_retire(struct txn *txn, uint64_t id, size_t length);

/* Returns LARDER_TOO_BIG if a value of `bytes` bytes would pass the size limit with `more`. */
enum larder_status value_admit(const struct arena *arena, uint64_t bytes, uint64_t more);

static inline bool txn_admit(struct txn *txn, uint64_t more)
{
    if (txn_sound(txn) && !txn->unlimited)
        txn->status = value_admit(txn->arena, txn->bytes, more);
    return txn_sound(txn);
}

/* Writes a chunk, and returns its id. */
uint64_t txn_add(struct txn *txn, const void *body, size_t length);

/* The cache line at which the last chunk was written, as a prefetch hint. */
static inline uint32_t txn_hint(const struct write *write)
{
    return (uint32_t)(write->last_chunk / CACHE_LINE);
}

/* Publishes the key's new record, as write_put() does, and then marks the retired chunks dead. */
enum larder_status txn_publish(struct txn *txn, struct record *draft);

#endif
