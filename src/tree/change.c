/* Changing a tree. All of it happens in drafts, which no other process sees. */
#include <sys/param.h>

#include "tree/labels.h"

#define NODE_LOW (NODE_MAX / 3) /* A node that shrinks below this joins a neighbour if it can. */
#define ENTRIES_CAPACITY (NODE_MAX - sizeof(struct node_header))

bool tree_draft_path(struct tree *tree)
{
    if (!tree_open(tree))
        return false;
    for (unsigned level = 0; level < tree->height; level++)
        txn_draft(tree->txn, tree->path[level].node);
    tree->changed = true;
    return true;
}

static void discard(struct tree *tree, struct node *node)
{
    txn_draft(tree->txn, node);
    txn_release(tree->txn, node);
}

static void summarize_in(struct node *parent, unsigned at, unsigned replaced,
                         const struct node *child)
{
    struct entry row;

    node_summarize(child, &row);
    node_splice(parent, at, replaced, &row);
}

/* A tree that grows at one end, as a queue does, is split there, which leaves full nodes behind. */
enum edge { EDGE_NONE, EDGE_FIRST, EDGE_LAST };

static enum edge edge_of(const struct tree *tree)
{
    bool first = true, last = true;

    for (unsigned level = 0; level < tree->height; level++) {
        first &= tree->path[level].at == 0;
        last &= tree->path[level].at + 1 >= tree->path[level].node->header.count;
    }
    return tree->style == STYLE_HASHED ? EDGE_NONE
           : first                     ? EDGE_FIRST
           : last                      ? EDGE_LAST
                                       : EDGE_NONE;
}

static unsigned choose_cut(const struct node *node, enum edge edge)
{
    size_t all = node_bytes(node, node->header.count);
    unsigned cut = edge == EDGE_LAST ? node->header.count - 1U : 1;

    while (edge == EDGE_NONE && node_bytes(node, cut + 1) <= all / 2)
        cut++;
    while (all - node_bytes(node, cut) > ENTRIES_CAPACITY)
        cut++;
    while (node_bytes(node, cut) > ENTRIES_CAPACITY)
        cut--;
    return cut;
}

static void split(struct tree *tree, unsigned level, enum edge edge)
{
    struct node *left = tree->path[level].node, *right = txn_new(tree->txn, tree->style, level);
    unsigned cut = choose_cut(left, edge), count = left->header.count;

    if (!right)
        return;
    node_copy(right, 0, left, cut, count);
    node_splice(left, cut, count - cut, NULL);
    if (tree->style == STYLE_LISTED && level == 0)
        labels_split(tree, left, right);
    summarize_in(tree->path[level + 1].node, tree->path[level + 1].at + 1, 0, right);
}

/* Merges the sibling at row `other_at` into the cursor's node, if their entries fit in one. */
static bool absorb(struct tree *tree, unsigned level, unsigned other_at)
{
    struct node *node = tree->path[level].node, *parent = tree->path[level + 1].node;
    unsigned *at = &tree->path[level + 1].at;
    struct node *other = tree_child(tree, parent, other_at);

    if (!other)
        return false;
    if (node->header.size + node_bytes(other, other->header.count) > NODE_MAX) {
        if (!node_is_draft(other))
            txn_release(tree->txn, other);
        return false;
    }
    node_copy(node, other_at > *at ? node->header.count : 0, other, 0, other->header.count);
    discard(tree, other);
    node_splice(parent, other_at, 1, NULL);
    *at -= other_at < *at;
    return true;
}

static void merge(struct tree *tree, unsigned level)
{
    unsigned at = tree->path[level + 1].at;

    if (!(at > 0 && absorb(tree, level, at - 1)) &&
        at + 1 < tree->path[level + 1].node->header.count)
        absorb(tree, level, at + 1);
}

/* Puts an inner node over the root, or a leaf in an empty tree. */
static bool add_root(struct tree *tree)
{
    if (tree->height == HEIGHT_MAX)
        return txn_fail(tree->txn, fail(LARDER_TOO_BIG, "the collection has too many members "
                                                        "this long; split it over more keys"));

    struct node *root = txn_new(tree->txn, tree->style, tree->height);
    if (!root)
        return false;
    if (tree->height)
        summarize_in(root, 0, 0, tree->path[tree->height - 1].node);
    tree->path[tree->height].node = root;
    tree->path[tree->height++].at = 0;
    tree->root = root->id;
    return true;
}

/* Removes the root for as long as it is empty or has only one child. */
static void trim_root(struct tree *tree)
{
    while (tree_open(tree)) {
        struct node *root = tree->path[tree->height - 1].node;

        if (root->header.count > (root->header.level > 0))
            return;
        tree->root = root->header.count ? node_child(root, 0) : 0;
        tree->height = 0;
        discard(tree, root);
    }
}

void tree_rebalance(struct tree *tree, bool shrank)
{
    enum edge edge = tree->path[0].node->header.size > NODE_MAX ? edge_of(tree) : EDGE_NONE;

    tree->leaf_rank = NOWHERE;
    for (unsigned level = 0; txn_sound(tree->txn); level++) {
        struct node *node = tree->path[level].node;

        if (level + 1 == tree->height && (node->header.size <= NODE_MAX || !add_root(tree))) {
            tree->root = node->id;
            break;
        }

        struct node *parent = tree->path[level + 1].node;
        if (node->header.count == 0) {
            node_splice(parent, tree->path[level + 1].at, 1, NULL);
            discard(tree, node);
            tree->path[level].node = NULL;
            continue;
        }
        if (node->header.size > NODE_MAX) {
            split(tree, level, edge);
        } else if (shrank && node->header.size < NODE_LOW) {
            merge(tree, level);
        } else if (tree->path[level].at > 0) {
            node_refresh(parent, tree->path[level + 1].at, node);
            continue;
        }
        summarize_in(parent, tree->path[level + 1].at, 1, node);
    }
    if (shrank)
        trim_root(tree);
}

static void splice(struct tree *tree, unsigned removed, const struct entry *entry)
{
    if (!tree_draft_path(tree))
        return;

    struct node *leaf = tree->path[0].node;
    size_t size = leaf->header.size;
    node_splice(leaf, tree->path[0].at, removed, entry);
    tree->count += (uint64_t)(entry != NULL) - removed;

    bool relabels = tree->style == STYLE_LISTED && leaf->header.size > NODE_MAX;
    uint64_t rank = relabels ? tree_rank(tree) - tree->path[0].at : 0;
    tree_rebalance(tree, leaf->header.size < size);
    if (relabels)
        labels_spread(tree, rank);
}

bool tree_leaf_has_space(const struct tree *tree, size_t name_len, size_t value_len)
{
    return tree->root ? node_has_space(draft_by_id(tree->root), name_len, value_len)
                      : name_len <= SHORT_NAME && value_len <= SHORT_VALUE;
}

void tree_insert(struct tree *tree, const struct entry *entry)
{
    if (tree->root || add_root(tree))
        splice(tree, 0, entry);
}

void tree_replace(struct tree *tree, const struct entry *entry)
{
    splice(tree, 1, entry);
}

void tree_remove(struct tree *tree)
{
    splice(tree, 1, NULL);
}

void tree_remove_range(struct tree *tree, uint64_t rank, uint64_t count)
{
    struct entry entry;

    while (count > 0 && tree_get(tree, rank, &entry)) {
        unsigned run = (unsigned)MIN(count, tree->path[0].node->header.count - tree->path[0].at);

        splice(tree, run, NULL);
        count -= run;
    }
}

static uint64_t unsaved_bytes(const struct node *node)
{
    uint64_t bytes = chunk_bytes(node->header.size);

    for (uint64_t rows = node->drafts; rows; rows &= rows - 1)
        bytes += unsaved_bytes(draft_by_id(node_child(node, (unsigned)__builtin_ctzll(rows))));
    return bytes;
}

uint64_t tree_unsaved_bytes(const struct tree *tree)
{
    return tree->root & DRAFT && txn_sound(tree->txn) ? unsaved_bytes(draft_by_id(tree->root)) : 0;
}

static uint64_t save(struct txn *txn, struct node *node)
{
    while (node->drafts) {
        unsigned at = (unsigned)__builtin_ctzll(node->drafts);
        uint64_t id = save(txn, draft_by_id(node_child(node, at)));

        node_set_child(node, at, id, txn_hint(txn->write));
    }
    blobs_save(txn, node);
    return txn_add(txn, node_body(node), node->header.size);
}

uint64_t tree_save(struct tree *tree)
{
    return tree->root & DRAFT && txn_sound(tree->txn) ? save(tree->txn, draft_by_id(tree->root))
                                                      : tree->root;
}
