/*
 * One node of a tree, in this process's memory. From its header on, it is the body of a chunk.
 *
 *   | header: 16 | a row for each entry | the texts of each entry |
 *
 *   row    | order: 0, 4 or 8 | inner: child 8, total 4, hint 4 | with texts: where they end 2 |
 *   texts  | lead: 1 | name | value |
 *   lead   | the value is a blob: 1 bit | the name's length, or 127 for a blob: 7 bits |
 *   blob   | its first 20 bytes | its length: 4 | the name of its first chunk: 8 |
 *
 * An inner row has the first key below it. Only leaves and scored inner nodes have texts. The hint
 * is the cache line at which the child was first written. It only starts the loading early.
 */
#ifndef TREE_NODE_H
#define TREE_NODE_H

#include "log/record.h"

#define NODE_MAX 1024   /* The longest that is stored. */
#define SHORT_NAME 126  /* Longer names are blobs. */
#define SHORT_VALUE 352 /* With this, either half of an overfull node fits. */
#define BLOB_PREFIX 20  /* What a node keeps of a blob's bytes. */
#define ENTRY_MAX 512   /* No change adds more to a node. */
#define HEIGHT_MAX 16
#define DRAFT (UINT64_C(1) << 63) /* No chunk's name has this bit. */

enum style {
    STYLE_HASHED, /* By a 32-bit hash. Equal ones are in no order. */
    STYLE_SCORED, /* By a 64-bit order, and then by name. */
    STYLE_LISTED, /* By position. Each entry's order is the label of its leaf. */
    STYLE_BLOB,   /* No node, but a part of a long text. Its label is its entry's order. */
};

/* Bytes of any length. If they are in a blob, only the first BLOB_PREFIX are at hand. */
struct text {
    const unsigned char *bytes;
    size_t length;
    uint64_t blob;
};

/* Its texts point into its node, so a change to that ends them. */
struct entry {
    uint64_t order;
    struct text name, value;
    uint64_t child, total; /* Of an inner node: the child's name, and the leaf entries below. */
    uint32_t hint;
};

struct node_header {
    uint16_t count;
    uint8_t style, level; /* A leaf is at level 0. */
    uint32_t size;        /* With the header. */
    uint64_t label;
};

struct node {
    struct node *next_free, *next_allocated;
    uint64_t name; /* Its chunk's or, while it is a draft, DRAFT and its own address. */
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
    return node->name & DRAFT;
}

static inline uint64_t node_order(const struct node *node, unsigned at)
{
    uint64_t word;

    memcpy(&word, node->rows + at * node->stride, sizeof word);
    return (word & node->order_mask) + node->header.label;
}

static inline uint64_t node_child(const struct node *node, unsigned at)
{
    uint64_t name;

    memcpy(&name, node->rows + at * node->stride + node->order_width, sizeof name);
    return name;
}

static inline void node_set_child(struct node *node, unsigned at, uint64_t name, uint32_t hint)
{
    unsigned char *row = node->rows + at * node->stride + node->order_width;

    memcpy(row, &name, sizeof name);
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

/* How many entries a collection that is one leaf has. True once its sight is known to be intact. */
static inline uint64_t node_count_in(const struct record *record)
{
    uint16_t count = 0;

    if (record->body_len >= sizeof count)
        shared_read(&count, record->body, sizeof count);
    return count;
}

/* Makes it empty. */
void node_start(struct node *node, enum style style, unsigned level);

/*
 * Takes up the bytes that have been copied to its header, of which there are `size`. Returns false
 * unless they begin with a node of this style. Nothing else here checks what it reads.
 */
bool node_accept(struct node *node, enum style style, size_t size);

/* How many leaf entries are in or below its first so many entries. */
uint64_t node_total(const struct node *node, unsigned entries);

/* What its first so many entries take. */
size_t node_bytes(const struct node *node, unsigned entries);

void node_entry(const struct node *node, unsigned at, struct entry *entry);

/* The row that its parent has for it. It is not empty. */
void node_summarize(const struct node *node, struct entry *row);

/* Could an entry with these texts be added to a leaf without a blob or a split? */
bool node_has_space(const struct node *node, size_t name_len, size_t value_len);

/* Removes so many entries, and puts one in their place unless it is NULL. It may be their own. */
void node_splice(struct node *node, unsigned at, unsigned removed, const struct entry *entry);

/* Inserts copies of another node's entries from first to end - 1. */
void node_copy(struct node *node, unsigned at, const struct node *from, unsigned first,
               unsigned end);

#endif
