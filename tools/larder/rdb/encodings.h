/* What the type byte before a key says of its value. */
#ifndef RDB_ENCODINGS_H
#define RDB_ENCODINGS_H

#include "rdb/node.h"

/* The types that only Redis has, numbered well clear of enum larder_type. */
enum { RDB_STREAM = 64, RDB_MODULE, RDB_ARRAY, RDB_TYPES_END };

/* How a collection's members are laid out, if not as one node or as a count and then members. */
enum rdb_shape {
    RDB_SIMPLE,
    RDB_QUICKLIST,        /* A count, and then nodes. */
    RDB_QUICKLIST_2,      /* The same, but a number says whether each is a node or one element. */
    RDB_TEXT_SCORES,      /* Otherwise the scores outside nodes are doubles. */
    RDB_DEADLINES_BEFORE, /* A number precedes each field: its deadline, or 0. */
    RDB_DEADLINES_AFTER,  /* A deadline follows each value: 0 for none in a node, else -1. */
};

struct rdb_encoding {
    bool known;
    unsigned type; /* An enum larder_type, or one of the above. */
    enum rdb_packing packing;
    enum rdb_shape shape;
    bool has_earliest; /* The fields' earliest deadline comes first. Numbers count from it. */
    unsigned revision; /* A stream's. Each adds fields to the one before. */
};

/* Gives NULL for a byte that is no type. Valkey has numbered its own since version 11. */
const struct rdb_encoding *rdb_encoding(unsigned byte, bool valkey);

#endif
