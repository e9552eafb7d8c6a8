#include "tree/bulk.h"

#include "tree/labels.h"

static void add_at(struct bulk *bulk, unsigned level, const struct entry *entry);

static void start_node(struct bulk *bulk, struct node *node, unsigned level)
{
    node_start(node, bulk->style, level);
    if (bulk->style == STYLE_LISTED && level == 0)
        node->header.label = bulk->leaves++ * LABEL_STEP;
}

/* Stores a level's open node, and gives its parent a row for it. */
static void close_node(struct bulk *bulk, unsigned level)
{
    struct node *node = bulk->open[level];
    struct entry row;

    node_summarize(node, &row);
    row.child = txn_add(bulk->txn, node_body(node), node->header.size);
    row.hint = txn_hint(bulk->txn->write);
    add_at(bulk, level + 1, &row);
}

/*
 * Must the node be closed before its last entry? Besides at NODE_MAX, it is closed where it would
 * stop fitting the rest of the open segment, unless that would leave it very small.
 */
static bool outgrown(const struct bulk *bulk, size_t size, size_t size_before)
{
    size_t capacity = chunk_capacity(bulk->txn->write);

    return size > NODE_MAX ||
           (size > capacity && size_before <= capacity && size_before >= NODE_MAX / 4);
}

/* A full inner node has six rows or more, so no tree that fits an arena reaches HEIGHT_MAX. */
static void add_at(struct bulk *bulk, unsigned level, const struct entry *entry)
{
    if (!bulk->open[level] && (bulk->open[level] = txn_new(bulk->txn, bulk->style, level)))
        start_node(bulk, bulk->open[level], level);

    struct node *node = bulk->open[level];
    if (!node || !txn_sound(bulk->txn))
        return;

    size_t size_before = node->header.size;
    node_splice(node, node->header.count, 0, entry);
    if (!outgrown(bulk, node->header.size, size_before))
        return;
    node_splice(node, node->header.count - 1U, 1, NULL);
    close_node(bulk, level);
    start_node(bulk, node, level);
    node_splice(node, 0, 0, entry);
}

void bulk_add(struct bulk *bulk, const struct entry *entry)
{
    add_at(bulk, 0, entry);
}

uint64_t bulk_finish(struct bulk *bulk)
{
    unsigned level = 0;

    while (txn_sound(bulk->txn) && bulk->open[level + 1])
        close_node(bulk, level++);

    struct node *root = bulk->open[level];
    return root ? txn_add(bulk->txn, node_body(root), root->header.size) : 0;
}
