/*
 * Writers can make a long read of a collection start over again and again, and a read-only handle
 * cannot take a reader pin. But a chunk id always stands for the same bytes, so the reader can keep
 * the chunks that it has copied. Each later round copies only what has changed since, until the
 * cache holds one complete version.
 */
#ifndef TREE_NODE_CACHE_H
#define TREE_NODE_CACHE_H

#include <bsd/sys/tree.h>

#include "tree/txn.h"

struct cached_node {
    RB_ENTRY(cached_node) links;
    struct cached_node *older;
    uint64_t id;
    unsigned round; /* The last round that visited its children. */
    bool complete;  /* All chunks below it are cached too. */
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

struct cached_node *node_cache_find(struct node_cache *node_cache, uint64_t id);

/*
 * Runs one round: caches as many of a version's chunks as it can find, and makes the transaction
 * read from the cache. Fails the transaction unless all were found.
 */
void node_cache_gather(struct node_cache *node_cache, struct txn *txn,
                       const struct descriptor *descriptor, enum style ordered);

/* Frees the copies, but keeps the count of rounds. */
void node_cache_empty(struct node_cache *node_cache);

#endif
