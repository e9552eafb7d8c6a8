/*
 * A reader of much of a collection can lose to writers again and again, and a read-only one cannot
 * ask for a hold. But a name always stands for the same bytes, so it can keep what it has copied.
 * Each later round copies only what has changed since, until one version is all here.
 */
#ifndef TREE_NODE_CACHE_H
#define TREE_NODE_CACHE_H

#include <bsd/sys/tree.h>

#include "tree/txn.h"

struct cached_node {
    RB_ENTRY(cached_node) links;
    struct cached_node *older;
    uint64_t name;
    unsigned round; /* In which it was last looked below. */
    bool complete;  /* All that is below it has been copied too. */
    size_t length;
    unsigned char body[];
};

/* Starts zeroed. */
struct node_cache {
    RB_HEAD(copies, cached_node) copies;
    struct cached_node *newest;
    uint64_t id, bytes;
    unsigned round;
};

struct cached_node *node_cache_find(struct node_cache *node_cache, uint64_t name);

/* Copies what it can of a version, and has the tree transaction read from that. Fails unless it got
 * all. */
void node_cache_gather(struct node_cache *node_cache, struct txn *txn,
                       const struct descriptor *descriptor, enum style ordered);

/* Frees the copies. The count of rounds goes on. */
void node_cache_empty(struct node_cache *node_cache);

#endif
