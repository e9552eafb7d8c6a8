/*
 * The fast path of overwriting a member's value with one of the same length. No node changes its
 * shape, so each on the member's path is copied as it is, with one patch: the value in the leaf,
 * and the child's id above it. The steps are those of any change, as README.md has them.
 */
#ifndef TREE_PATCH_H
#define TREE_PATCH_H

#include "tree/glance.h"

/*
 * For a write that has found the head of a large hash. Returns false, with the key as it was, if
 * the general path is needed.
 */
bool tree_patch(struct write *write, struct glance *member, const void *value, size_t length);

#endif
