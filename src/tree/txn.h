/*
 * A tree transaction is one attempt's view of one version of a collection: the nodes that it has
 * copied out, the drafts that it has made of them, and the chunks that the next version will no
 * longer need.
 *
 * Its first failure sticks. After one, nothing more is found or changed, so callers carry on and
 * look at the status once, at the end.
 */
#ifndef TREE_TXN_H
#define TREE_TXN_H

#include "reclaim/write.h"
#include "store/reader_pins.h"
#include "tree/node.h"

/* A chunk is missing or malformed. That is damage only if the version is still the key's. */
#define TXN_LOST ((enum larder_status)30)

#define fail_heap()                                                                                \
    fail(LARDER_NO_MEMORY, "the heap has no room for the members; work on fewer at a time")

#define RETIRED_FEW 32

struct txn {
    struct arena *arena;
    enum larder_status status;
    uint64_t id, bytes; /* The whole's, kept up with each chunk added or retired. */
    uint64_t fetches;

    /* The caller may set these after starting. */
    struct write *write;
    bool timed;
    bool unlimited; /* The limit on one value's size does not apply. */
    struct reader_pin *reader_pin;
    struct node_cache *node_cache;

    struct node *stock, *stock_end, *free, *allocated;
    uint64_t *retired, retired_bytes;
    size_t retired_count, retired_capacity;
    uint64_t retired_few[RETIRED_FEW];
};

/* The heap is used only once the stock has run out. One search of one tree needs HEIGHT_MAX. */
void txn_start(struct txn *txn, struct arena *arena, const struct descriptor *descriptor,
               struct node *stock, size_t stock_count);
void txn_end(struct txn *txn);

static inline bool txn_sound(const struct txn *txn)
{
    return caa_likely(txn->status == LARDER_OK);
}

/* Always returns false. */
static inline bool txn_fail(struct txn *txn, enum larder_status status)
{
    if (txn_sound(txn))
        txn->status = status;
    return false;
}

bool txn_out_of_memory(struct txn *txn);

/* ---- Reading ---- */

/* Copies up to `size` bytes of a chunk from an offset. Gives its whole length, or fails with 0. */
size_t txn_fetch(struct txn *txn, uint64_t name, size_t offset, void *buf, size_t size);

/* Each gives a node, or fails with NULL. A stored one is never empty. */
struct node *txn_load(struct txn *txn, enum style style, uint64_t name);
struct node *txn_new(struct txn *txn, enum style style, unsigned level);

/* Gives a draft of the leaf with which so many bytes of the arena begin. */
struct node *txn_unpack(struct txn *txn, enum style style, const void *bytes, size_t size);

/* The node that a draft's name stands for. */
static inline struct node *draft_named(uint64_t name)
{
    union {
        uint64_t address;
        struct node *node;
    } draft = {name & ~DRAFT};

    return draft.node;
}

/* Takes back a node's memory. */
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

/* Makes a node a draft, which may be changed, and retires its chunk. */
void txn_draft(struct txn *txn, struct node *node);

/* Notes that the next version does without a chunk of this length. */
void txn_retire(struct txn *txn, uint64_t name, size_t length);

/* Gives LARDER_TOO_BIG unless a whole of so many bytes may take so many more. */
enum larder_status value_admit(const struct arena *arena, uint64_t bytes, uint64_t more);

static inline bool txn_admit(struct txn *txn, uint64_t more)
{
    if (txn_sound(txn) && !txn->unlimited)
        txn->status = value_admit(txn->arena, txn->bytes, more);
    return txn_sound(txn);
}

/* Adds a chunk, and gives its name. */
uint64_t txn_add(struct txn *txn, const void *body, size_t length);

/* In which cache line a chunk probably is. */
uint32_t txn_hint(const struct txn *txn, uint64_t name);

/* Gives the key a record, as write_put() does, and then buries what was retired. */
enum larder_status txn_publish(struct txn *txn, struct record *draft);

#endif
