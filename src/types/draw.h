/* Members chosen at random. */
#ifndef TYPES_DRAW_H
#define TYPES_DRAW_H

#include "base/random.h"
#include "types/table.h"

static inline uint64_t random_rank(const struct tree *tree)
{
    return random_below((uint32_t)tree->count);
}

/* One attempt at larder_srandmember() or its like, on a tree that has every member. */
enum larder_status draw_members(struct collection *it, struct tree *tree, give_fn *give,
                                int64_t count);

#endif
