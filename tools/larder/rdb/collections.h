/* The members of a hash, a list, a set or a sorted set, in every encoding. */
#ifndef RDB_COLLECTIONS_H
#define RDB_COLLECTIONS_H

#include "dump/gather.h"
#include "rdb/encodings.h"
#include "rdb/footprint.h"

/* Set the first four fields, and zero the rest. */
struct rdb_collection {
    struct rdb_input *in;
    const struct rdb_encoding *encoding;
    struct gathering *members;
    uint64_t now_ms; /* A field whose deadline is not after this is dropped. */

    struct footprint footprint;
    uint64_t timed_fields;     /* Of those that were kept. */
    uint64_t last_deadline_ms; /* Of any field, even a dropped one. */
};

void rdb_collection_read(struct rdb_collection *collection);

/* Passes over one without decoding its nodes. */
void rdb_collection_skip(struct rdb_input *in, const struct rdb_encoding *encoding);

#endif
