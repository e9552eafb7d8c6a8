/* Moving the cursor. */
#include "tree/glance.h"
#include "tree/tree.h"

static struct node *node_by_id(struct tree *tree, uint64_t id)
{
    return id & DRAFT ? draft_by_id(id) : txn_load(tree->txn, tree->style, id);
}

bool tree_open(struct tree *tree)
{
    if (!tree->root || !txn_sound(tree->txn))
        return false;
    if (tree->height)
        return true;

    struct node *root = node_by_id(tree, tree->root);
    if (!root)
        return false;
    for (unsigned level = 0; level < root->header.level; level++)
        tree->path[level].node = NULL;
    tree->path[root->header.level].node = root;
    tree->height = root->header.level + 1U;
    return true;
}

struct node *tree_child(struct tree *tree, const struct node *parent, unsigned at)
{
    if (parent->header.level <= 2 && !(node_child(parent, at) & DRAFT))
        prefetch_hinted(tree->txn->arena, node_child_hint(parent, at));

    struct node *child = node_by_id(tree, node_child(parent, at));

    if (child && !node_is_draft(child) &&
        (child->header.level + 1 != parent->header.level ||
         child->total != node_child_total(parent, at))) {
        txn_fail(tree->txn, TXN_LOST);
        return NULL;
    }
    return child;
}

/* Loads into the path the child that the cursor points to at a level. */
static bool descend(struct tree *tree, unsigned level)
{
    const struct node *parent = tree->path[level].node;
    struct node **child = &tree->path[level - 1].node;

    if (*child && (*child)->id == node_child(parent, tree->path[level].at))
        return true;
    if (*child && !node_is_draft(*child))
        txn_release(tree->txn, *child);
    return (*child = tree_child(tree, parent, tree->path[level].at));
}

/* The value to subtract from orders before comparing them, since a list's labels wrap around. */
static uint64_t origin_of(const struct tree *tree)
{
    return tree->style == STYLE_LISTED ? node_order(tree->path[tree->height - 1].node, 0) : 0;
}

int tree_compare(const struct tree *tree, const struct entry *one, const struct entry *other)
{
    if (one->order != other->order)
        return one->order - origin_of(tree) < other->order - origin_of(tree) ? -1 : 1;
    return tree->style == STYLE_SCORED ? text_compare(tree->txn, &one->name, &other->name) : 0;
}

/* The search by order is branch-free. Only a tie in a scored tree goes on to compare names. */
unsigned tree_lower_bound(const struct tree *tree, const struct node *node, const struct entry *key)
{
    uint64_t origin = origin_of(tree), order = key->order - origin;
    unsigned low = 0, high = node->header.count;
    struct entry entry;
    const unsigned char *rows = node->rows;
    uint64_t bias = node->header.label - origin, mask = node->order_mask, word;
    size_t stride = node->stride;

    for (unsigned left = high, half; left > 1; left -= half) {
        half = left / 2;
        memcpy(&word, rows + (low + half - 1) * stride, sizeof word);
        low = (word & mask) + bias < order ? low + half : low;
    }
    low += low < high && node_order(node, low) - origin < order;
    if (tree->style != STYLE_SCORED || low == high || node_order(node, low) != key->order)
        return low;
    for (unsigned middle = low; low < high; middle = (low + high) / 2) {
        node_entry(node, middle, &entry);
        if (tree_compare(tree, &entry, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A run of equal keys may start in the child before the first row that matches, so go there. */
void tree_seek(struct tree *tree, const struct entry *key)
{
    tree->leaf_rank = NOWHERE;
    if (!tree_open(tree))
        return;
    for (unsigned above = tree->height - 1; above > 0; above--) {
        unsigned at = tree_lower_bound(tree, tree->path[above].node, key);

        tree->path[above].at = at ? at - 1 : 0;
        if (!descend(tree, above))
            return;
    }
    tree->path[0].at = tree_lower_bound(tree, tree->path[0].node, key);
}

void tree_place(struct tree *tree, uint64_t rank)
{
    uint64_t rest = rank;

    if (!tree_open(tree))
        return;
    /* If leaf_rank is known, the path has a leaf. */
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
    if (rank >= tree->leaf_rank && rank - tree->leaf_rank < tree->path[0].node->header.count) {
        tree->path[0].at = (unsigned)(rank - tree->leaf_rank);
        return;
    }
    for (unsigned level = tree->height - 1; level > 0; level--) {
        const struct node *node = tree->path[level].node;
        unsigned at = 0;

        while (at + 1 < node->header.count && rest >= node_child_total(node, at))
            rest -= node_child_total(node, at++);
        tree->path[level].at = at;
        if (!descend(tree, level))
            return;
    }
    if (rest > tree->path[0].node->header.count)
        txn_fail(tree->txn, TXN_LOST);
    tree->path[0].at = (unsigned)rest;
    tree->leaf_rank = rank - rest;
}

/* Moves the cursor to the start of the next leaf. Returns false if there is none, or on failure. */
static bool next_leaf(struct tree *tree)
{
    unsigned above = 1;

    while (above < tree->height && tree->path[above].at + 1 >= tree->path[above].node->header.count)
        above++;
    if (above == tree->height)
        return false;
    tree->leaf_rank = NOWHERE;
    for (tree->path[above].at++; above > 0; tree->path[--above].at = 0)
        if (!descend(tree, above))
            return false;
    return true;
}

bool tree_entry(struct tree *tree, struct entry *entry)
{
    if (!tree->height || !txn_sound(tree->txn) ||
        (tree->path[0].at >= tree->path[0].node->header.count && !next_leaf(tree)))
        return false;
    node_entry(tree->path[0].node, tree->path[0].at, entry);
    return true;
}

uint64_t tree_rank(const struct tree *tree)
{
    uint64_t rank = 0;

    for (unsigned level = 0; txn_sound(tree->txn) && level < tree->height; level++)
        rank += node_total(tree->path[level].node, tree->path[level].at);
    return rank;
}
