/* Building a new tree from entries that come in order. Its nodes are full, and stored once. */
#ifndef TREE_BULK_H
#define TREE_BULK_H

#include "tree/blob.h"

struct bulk {
    struct txn *txn;
    enum style style;
    uint64_t leaves;               /* How many have been started. */
    struct node *open[HEIGHT_MAX]; /* The last node of each level, which is still being filled. */
};

static inline void bulk_start(struct bulk *bulk, struct txn *txn, enum style style)
{
    *bulk = (struct bulk){.txn = txn, .style = style};
}

/* The entry's long texts must already be blobs. A failure is recorded in the transaction. */
void bulk_add(struct bulk *bulk, const struct entry *entry);

/* Stores the open nodes. Gives the root's id, or 0 if there were no entries. */
uint64_t bulk_finish(struct bulk *bulk);

#endif
