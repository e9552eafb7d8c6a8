/*
 * A node is a string that packs several others, as Redis keeps them in memory. It is decoded as it
 * is read. Only a compressed one is held whole.
 */
#ifndef RDB_NODE_H
#define RDB_NODE_H

#include "rdb/text.h"

enum rdb_packing { RDB_UNPACKED, RDB_ZIPMAP, RDB_ZIPLIST, RDB_INTSET, RDB_LISTPACK };

struct rdb_node {
    struct rdb_input *in;
    enum rdb_packing packing;
    uint64_t end;       /* The offset after its last byte. */
    uint64_t entries;   /* Given so far. */
    uint64_t announced; /* The entries that its header counts, or UINT64_MAX if it does not. */
    unsigned width;     /* Of an intset's integers. */
    unsigned trailer;   /* The bytes between the latest entry's text and the next entry. */
};

struct rdb_node rdb_node_open(struct rdb_input *in, enum rdb_packing packing);

/* Gives the next entry, which the caller must consume, or false once the node has been left. */
bool rdb_node_next(struct rdb_node *node, struct rdb_text *entry);

/* The entry that completes a member, so the node must have one. */
void rdb_node_need(struct rdb_node *node, struct rdb_text *entry);

#endif
