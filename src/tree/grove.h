/*
 * A grove is one attempt's view of one version of a collection: the nodes that it has copied out,
 * the drafts that it has made of them, and the pieces that the next version will no longer need.
 *
 * Its first failure sticks. After one, nothing more is found or changed, so callers carry on and
 * look at the status once, at the end.
 */
#ifndef TREE_GROVE_H
#define TREE_GROVE_H

#include "store/holds.h"
#include "store/pieces.h"
#include "tree/node.h"

/* A piece is missing or malformed. That is damage only if the version is still the key's. */
#define GROVE_LOST ((enum larder_status)30)

#define fail_heap()                                                                                \
    fail(LARDER_NO_MEMORY, "the heap has no room for the members; work on fewer at a time")

#define RETIRED_FEW 32

struct grove {
    struct arena *arena;
    enum larder_status status;
    uint64_t id, bytes; /* The whole's, kept up with each piece added or retired. */
    uint64_t fetches;

    /* The caller may set these after starting. */
    struct write *write;
    bool timed;
    bool unlimited; /* The limit on one value's size does not apply. */
    struct hold *hold;
    struct stash *stash;

    struct node *stock, *stock_end, *free, *allocated;
    uint64_t *retired, retired_bytes;
    size_t retired_count, retired_room;
    uint64_t retired_few[RETIRED_FEW];
};

/* The heap is used only once the stock has run out. One search of one tree needs HEIGHT_MAX. */
void grove_start(struct grove *grove, struct arena *arena, const struct whole *whole,
                 struct node *stock, size_t stock_count);
void grove_end(struct grove *grove);

static inline bool grove_sound(const struct grove *grove)
{
    return caa_likely(grove->status == LARDER_OK);
}

/* Always returns false. */
static inline bool grove_fail(struct grove *grove, enum larder_status status)
{
    if (grove_sound(grove))
        grove->status = status;
    return false;
}

bool grove_out_of_memory(struct grove *grove);

/* ---- Reading ---- */

/* Copies up to `size` bytes of a piece from an offset. Gives its whole length, or fails with 0. */
size_t grove_fetch(struct grove *grove, uint64_t name, size_t offset, void *buf, size_t size);

/* Each gives a node, or fails with NULL. A stored one is never empty. */
struct node *grove_load(struct grove *grove, enum style style, uint64_t name);
struct node *grove_new(struct grove *grove, enum style style, unsigned level);

/* Gives a draft of the leaf with which so many bytes of the arena begin. */
struct node *grove_unpack(struct grove *grove, enum style style, const void *bytes, size_t size);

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
static inline void grove_release(struct grove *grove, struct node *node)
{
    node->next_free = grove->free;
    grove->free = node;
}

/* ---- Writing ---- */

static inline uint64_t piece_bytes(size_t length)
{
    return PIECE_OVERHEAD + record_padded(length);
}

/* Makes a node a draft, which may be changed, and retires its piece. */
void grove_draft(struct grove *grove, struct node *node);

/* Notes that the next version does without a piece of this length. */
void grove_retire(struct grove *grove, uint64_t name, size_t length);

/* Gives LARDER_TOO_BIG unless a whole of so many bytes may take so many more. */
enum larder_status whole_admit(const struct arena *arena, uint64_t bytes, uint64_t more);

static inline bool grove_admit(struct grove *grove, uint64_t more)
{
    if (grove_sound(grove) && !grove->unlimited)
        grove->status = whole_admit(grove->arena, grove->bytes, more);
    return grove_sound(grove);
}

/* Adds a piece, and gives its name. */
uint64_t grove_add(struct grove *grove, const void *body, size_t length);

/* In which cache line a piece probably is. */
uint32_t grove_hint(const struct grove *grove, uint64_t name);

/* Gives the key a record, as store_put() does, and then buries what was retired. */
enum larder_status grove_publish(struct grove *grove, struct record *draft);

#endif
