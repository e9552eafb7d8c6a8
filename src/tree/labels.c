#include "tree/labels.h"

/* Past this span, all leaves are relabelled. That takes months of removals from the middle. */
#define SPAN_MAX (UINT64_C(1) << 62)

void labels_split(struct tree *tree, struct node *left, struct node *right)
{
    uint64_t label = left->header.label, gap = 2 * LABEL_STEP;
    bool first = true;

    for (unsigned level = tree->height - 1; level > 0; level--) {
        const struct node *node = tree->path[level].node;
        unsigned at = tree->path[level].at;

        first &= at == 0;
        if (at + 1 < node->header.count)
            gap = node_order(node, at + 1) - label;
    }
    left->header.label = first ? label - LABEL_STEP : label;
    right->header.label = first ? label : label + gap / 2;
}

/* Returns the label of the leaf that holds *rank, and moves *rank to the start of the next leaf. */
static uint64_t next_label(struct tree *tree, uint64_t *rank)
{
    struct entry entry;

    if (!tree_get(tree, *rank, &entry)) {
        *rank = NOWHERE;
        return 0;
    }
    *rank += tree->path[0].node->header.count - tree->path[0].at;
    return entry.order;
}

/* Relabels the `leaves` leaves after the one that holds `rank`, each `step` above the last. */
static void relabel(struct tree *tree, uint64_t rank, uint64_t leaves, uint64_t step)
{
    uint64_t label = next_label(tree, &rank);

    for (; leaves > 0 && rank < tree->count; leaves--) {
        next_label(tree, &rank);
        if (!tree_draft_path(tree))
            return;
        tree->path[0].node->header.label = label += step;
        tree_rebalance(tree, false);
    }
}

/* Spreading the first n leaves that span over n * n labels costs O(log n) per split, amortized. */
void labels_spread(struct tree *tree, uint64_t rank)
{
    uint64_t first = 0, last = tree->count - 1, next = rank;
    uint64_t label = next_label(tree, &next), span = 0, leaves = 0;

    while (next < tree->count && span <= leaves * leaves) {
        span = next_label(tree, &next) - label;
        leaves++;
    }
    if (span <= leaves * leaves)
        relabel(tree, rank, leaves, LABEL_STEP);
    else if (leaves > 1)
        relabel(tree, rank, leaves - 1, span / leaves);

    label = next_label(tree, &first);
    if (next_label(tree, &last) - label > SPAN_MAX)
        relabel(tree, 0, UINT64_MAX, LABEL_STEP);
}
