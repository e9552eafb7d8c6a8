/*
 * One node of a tree, in this process's memory. From its header on, it is the body of a chunk.
 *
 *   | header: 16 | a row for each entry | the texts of each entry |
 *
 *   row    | order: 0, 4 or 8 | inner: child 8, total 4, hint 4 | with texts: where they end 2 |
 *   texts  | lead: 1 | name | value |
 *   lead   | the value is a blob: 1 bit | the name's length, or 127 for a blob: 7 bits |
 *   blob   | its first 20 bytes | its length: 4 | the id of its first chunk: 8 |
 *
 * The order is the number by which entries sort. An inner row has the first key below it, its
 * child's chunk id, and the total of leaf entries below. Only leaves and scored inner nodes have
 * texts. The hint is the cache line at which the child was first written, and is only prefetched.
 */
#ifndef TREE_NODE_H
#define TREE_NODE_H

#include "store/plain_chunk.h"

#define NODE_MAX 1024   /* The most bytes in a stored node. */
#define SHORT_NAME 126  /* Longer names are blobs. */
#define SHORT_VALUE 352 /* Longer values are blobs, so either half of a split node fits. */
#define BLOB_PREFIX 20  /* How many of a blob's bytes are also in the node. */
#define ENTRY_MAX 512   /* No single change adds more bytes to a node. */
#define HEIGHT_MAX 16
#define DRAFT (UINT64_C(1) << 63) /* Marks a draft's id. No chunk id has this bit. */

enum style {
    STYLE_HASHED, /* By a 32-bit hash. Equal ones are in no order. */
    STYLE_SCORED, /* By a 64-bit order, and then by name. */
    STYLE_LISTED, /* By position. Each entry's order is the label of its leaf. */
    STYLE_BLOB,   /* Not a node, but a chunk of a blob. Its label is its owner's order. */
};

/* A name or a value. In a blob, `bytes` has only the prefix, and `blob` is the first chunk id. */
struct text {
    const unsigned char *bytes;
    size_t length;
    uint64_t blob;
};

/* A decoded entry. Its texts point into its node, so changing the node invalidates them. */
struct entry {
    uint64_t order;
    struct text name, value;
    uint64_t child, total; /* In an inner node: the child's id, and the leaf entries below. */
    uint32_t hint;
};

struct node_header {
    uint16_t count;
    uint8_t style, level; /* A leaf is at level 0. */
    uint32_t size;        /* In bytes, including the header. */
    uint64_t label;
};

struct node {
    struct node *next_free, *next_allocated;
    uint64_t id;            /* Its chunk id or, while it is a draft, DRAFT | its own address. */
    struct sighting stored; /* Where its chunk was found. */
    uint64_t total;         /* The leaf entries in or below it. */
    uint64_t drafts; /* A bit for each row whose child is a draft. No node has 64 children. */
    uint64_t order_mask;
    unsigned order_width, stride;
    bool has_texts;
    struct node_header header;
    unsigned char rows[NODE_MAX + ENTRY_MAX];
};

static inline struct text text_of(const void *bytes, size_t length)
{
    return (struct text){bytes, length, 0};
}

static inline void *node_body(struct node *node)
{
    return (char *)node + offsetof(struct node, header);
}

static inline bool node_is_draft(const struct node *node)
{
    return node->id & DRAFT;
}

static inline uint64_t node_order(const struct node *node, unsigned at)
{
    uint64_t word;

    memcpy(&word, node->rows + at * node->stride, sizeof word);
    return (word & node->order_mask) + node->header.label;
}

static inline uint64_t node_child(const struct node *node, unsigned at)
{
    uint64_t id;

    memcpy(&id, node->rows + at * node->stride + node->order_width, sizeof id);
    return id;
}

/* Gives a row the id that its draft has been stored under. */
static inline void node_set_child(struct node *node, unsigned at, uint64_t id, uint32_t hint)
{
    unsigned char *row = node->rows + at * node->stride + node->order_width;

    node->drafts &= ~(UINT64_C(1) << at);
    memcpy(row, &id, sizeof id);
    memcpy(row + 12, &hint, sizeof hint);
}

static inline uint32_t node_child_hint(const struct node *node, unsigned at)
{
    uint32_t hint;

    memcpy(&hint, node->rows + at * node->stride + node->order_width + 12, sizeof hint);
    return hint;
}

static inline uint32_t node_child_total(const struct node *node, unsigned at)
{
    uint32_t total;

    memcpy(&total, node->rows + at * node->stride + node->order_width + 8, sizeof total);
    return total;
}

/* Counts the entries of a collection that is one leaf. Valid only if snapshot_intact() follows. */
static inline uint64_t node_count_in(const struct record *record)
{
    uint16_t count = 0;

    if (record->body_len >= sizeof count)
        shared_read(&count, record->body, sizeof count);
    return count;
}

/* Initializes an empty node. */
void node_start(struct node *node, enum style style, unsigned level);

/*
 * Validates the `size` bytes that were copied to node_body(), and prepares the node for use.
 * Returns false unless they begin with a node of this style. The other functions here trust the
 * node.
 */
bool node_accept(struct node *node, enum style style, size_t size);

/* How many leaf entries are in or below the node's first `entries` entries. */
uint64_t node_total(const struct node *node, unsigned entries);

/* The bytes that the node's first `entries` entries take. */
size_t node_bytes(const struct node *node, unsigned entries);

void node_entry(const struct node *node, unsigned at, struct entry *entry);

/* Changes the chunk id of a blob that node_entry() has given. */
void node_set_blob(struct node *node, const struct text *text, uint64_t id);

/* Brings a row up to date with its child, a draft whose first key has not changed. */
void node_refresh(struct node *node, unsigned at, const struct node *child);

/* Makes the row that a parent has for this node, which must not be empty. */
void node_summarize(const struct node *node, struct entry *row);

/* Could an entry with these texts be added to a leaf without a blob or a split? */
bool node_has_space(const struct node *node, size_t name_len, size_t value_len);

/* Replaces `removed` entries with `entry`, or with nothing if NULL. It may point into this node. */
void node_splice(struct node *node, unsigned at, unsigned removed, const struct entry *entry);

/* Inserts copies of another node's entries from first to end - 1. */
void node_copy(struct node *node, unsigned at, const struct node *from, unsigned first,
               unsigned end);

#endif
