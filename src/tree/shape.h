/* What the store asks of a whole's trees. None of it uses the heap, as a string's writer may ask.
 */
#ifndef TREE_SHAPE_H
#define TREE_SHAPE_H

#include "tree/tree.h"

/* These are as in struct shape. `ordered` is the style of root[1]. */
bool trees_reach(struct arena *arena, const struct descriptor *descriptor,
                 const struct record *chunk);
bool trees_mark_dead(struct write *write, const struct descriptor *descriptor, enum style ordered);

/*
 * Checks a tree's invariant, and adds what its chunks take to *bytes. Says what is wrong, or gives
 * NULL and sets tree->count.
 */
const char *tree_verify(struct tree *tree, uint64_t *bytes);

#endif
