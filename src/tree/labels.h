/*
 * A listed tree has no keys, yet the cleaner must find its way to any node. So its leaves have
 * labels, which rise from the first leaf's and may wrap around.
 */
#ifndef TREE_LABELS_H
#define TREE_LABELS_H

#include "tree/tree.h"

#define LABEL_STEP (UINT64_C(1) << 24) /* Between leaves that are added at an end. */

/* Labels the two parts of the cursor's leaf, which has just been split. */
void labels_split(struct tree *tree, struct node *left, struct node *right);

/*
 * Call after a split and tree_rebalance(). If the split of the leaf that starts at `rank` found no
 * free label, spreads out the labels of the following leaves.
 */
void labels_spread(struct tree *tree, uint64_t rank);

#endif
