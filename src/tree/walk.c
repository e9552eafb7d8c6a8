/* Visiting every chunk of a tree, to mark it dead or to check it. */
#include "tree/shape.h"

/* Marking more would take a delete over a third of a millisecond. */
#define MARK_BYTES_MAX (512 << 10)
/* The walk keeps one node per level on the stack, which may be a cleaner's. */
#define MARK_HEIGHT_MAX 4

struct walker {
    struct tree *tree;
    uint64_t bytes; /* Visited so far. This bounds the walk, as damage could make nodes shared. */
    const char *fault;

    /* `row` is the parent's row for the node, and `bound` the next key after it, or NULL. */
    void (*node)(struct walker *walker, const struct node *node, const struct entry *row,
                 const struct entry *bound);
    void (*blob)(struct walker *walker, uint64_t id, size_t length, uint64_t order);
};

static bool count_chunk(struct walker *walker, size_t length)
{
    struct txn *txn = walker->tree->txn;

    walker->bytes += chunk_bytes(length);
    return walker->bytes <= txn->bytes ? txn_sound(txn) : txn_fail(txn, TXN_LOST);
}

static void walk_text(struct walker *walker, const struct text *text, uint64_t order)
{
    const struct arena *arena = walker->tree->txn->arena;

    for (uint64_t i = 0;
         i < blob_chunks(arena, text) && count_chunk(walker, blob_chunk_length(arena, text, i));
         i++)
        walker->blob(walker, blob_chunk_id(text, i), blob_chunk_length(arena, text, i), order);
}

static void walk_node(struct walker *walker, const struct node *node, const struct entry *row,
                      const struct entry *bound)
{
    struct tree *tree = walker->tree;
    unsigned count = node->header.count;
    struct entry entry, next;

    if (!node_is_draft(node) && !count_chunk(walker, node->header.size))
        return;
    walker->node(walker, node, row, bound);
    if (node->header.level == 0 && tree->style != STYLE_HASHED)
        return;
    for (unsigned at = 0; at < count && txn_sound(tree->txn); at++) {
        struct node *child = node->header.level > 0 ? tree_child(tree, node, at) : NULL;

        node_entry(node, at, &entry);
        if (child) {
            if (at + 1 < count)
                node_entry(node, at + 1, &next);
            walk_node(walker, child, &entry, at + 1 < count ? &next : bound);
            txn_release(tree->txn, child);
        } else if (entry.name.blob | entry.value.blob) {
            walk_text(walker, &entry.name, entry.order);
            walk_text(walker, &entry.value, entry.order);
        }
    }
}

static const struct node *walk_tree(struct walker *walker)
{
    struct tree *tree = walker->tree;

    if (!tree_open(tree))
        return NULL;
    walk_node(walker, tree->path[tree->height - 1].node, NULL, NULL);
    return tree->path[tree->height - 1].node;
}

static void mark_node_dead(struct walker *walker, const struct node *node, const struct entry *row,
                           const struct entry *bound)
{
    (void)row, (void)bound;
    chunk_mark_dead(walker->tree->txn->write, node->id);
}

static void mark_blob_dead(struct walker *walker, uint64_t id, size_t length, uint64_t order)
{
    (void)length, (void)order;
    chunk_mark_dead(walker->tree->txn->write, id);
}

/* A cleaner may drop a node before its children are marked. The sweep then finds them. */
bool trees_mark_dead(struct write *write, const struct descriptor *descriptor, enum style ordered)
{
    struct node stock[MARK_HEIGHT_MAX];
    struct txn txn;
    struct tree tree;
    struct walker walker = {.tree = &tree, .node = mark_node_dead, .blob = mark_blob_dead};
    bool marked = descriptor->bytes <= MARK_BYTES_MAX;

    for (unsigned i = 0; marked && i < 2; i++) {
        txn_start(&txn, write->arena, descriptor, stock, MARK_HEIGHT_MAX);
        txn.write = write;
        tree_start(&tree, &txn, i ? ordered : STYLE_HASHED, descriptor->root[i], 0);
        marked = !tree_open(&tree) || tree.height <= MARK_HEIGHT_MAX;
        if (marked)
            walk_tree(&walker);
        marked = marked && txn_sound(&txn);
        txn_end(&txn);
    }
    return marked;
}

/* Only in a hashed tree, and within a listed leaf, may keys be equal. */
static bool in_order(const struct tree *tree, const struct entry *one, const struct entry *next)
{
    return tree_compare(tree, one, next) < (tree->style == STYLE_HASHED);
}

static void verify_node(struct walker *walker, const struct node *node, const struct entry *row,
                        const struct entry *bound)
{
    const struct tree *tree = walker->tree;
    bool keyed = tree->style != STYLE_LISTED || node->header.level > 0;
    struct entry entry, next;

    /* The members of a small collection are in insertion order. */
    if (node_is_draft(node) && tree->style == STYLE_HASHED)
        return;
    node_entry(node, 0, &entry);
    if (row && (tree_compare(tree, row, &entry) != 0 ||
                (tree->style == STYLE_SCORED && row->name.blob != entry.name.blob)))
        walker->fault = "a node of its tree does not start with the key that its parent has for it";
    for (unsigned at = 1; keyed && at < node->header.count; at++, entry = next) {
        node_entry(node, at, &next);
        if (!in_order(tree, &entry, &next))
            walker->fault = "a node of its tree is out of order";
    }
    if (bound && !in_order(tree, &entry, bound))
        walker->fault = "two nodes of its tree are out of order";
}

static void verify_blob(struct walker *walker, uint64_t id, size_t length, uint64_t order)
{
    struct node_header header = {0};

    if (txn_fetch(walker->tree->txn, id, 0, &header, sizeof header) != length ||
        header.style != STYLE_BLOB || header.label != order)
        walker->fault = "a chunk of a long member is missing or malformed";
}

const char *tree_verify(struct tree *tree, uint64_t *bytes)
{
    struct walker walker = {tree, *bytes, NULL, verify_node, verify_blob};
    const struct node *root = walk_tree(&walker);

    *bytes = walker.bytes;
    tree->count = root ? root->total : 0;
    return walker.fault || txn_sound(tree->txn) ? walker.fault
                                                : "a node of its tree is missing or malformed";
}
