/*
 * The functions of struct shape for values that are trees. They use no heap, since the write of a
 * string may call them while it cleans.
 */
#ifndef TREE_SHAPE_H
#define TREE_SHAPE_H

#include "tree/tree.h"

/* See `reaches` and `mark_dead` in struct shape. `ordered` is the style of root[1]. */
bool trees_reach(struct arena *arena, const struct descriptor *descriptor,
                 const struct record *chunk);
bool trees_mark_dead(struct write *write, const struct descriptor *descriptor, enum style ordered);

/*
 * Checks a tree's invariants, adds the size of its chunks to *bytes, and sets tree->count. Returns
 * a description of what is wrong, or NULL.
 */
const char *tree_verify(struct tree *tree, uint64_t *bytes);

#endif
