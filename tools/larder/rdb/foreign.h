/* Passing over what only Redis can hold: streams, arrays, and the data of modules. */
#ifndef RDB_FOREIGN_H
#define RDB_FOREIGN_H

#include "rdb/encodings.h"

enum { RDB_MODULE_NAME_BYTES = 9 };

struct rdb_foreign {
    uint64_t members;                       /* A stream's entries or an array's elements. */
    uint64_t bytes;                         /* About what it holds, decompressed. */
    char module[RDB_MODULE_NAME_BYTES + 1]; /* As TYPE gives it, or empty. */
};

struct rdb_foreign rdb_skip_foreign(struct rdb_input *in, const struct rdb_encoding *encoding);

/* A module's value, or what it saves apart from any key. */
struct rdb_foreign rdb_skip_module(struct rdb_input *in);

/* What modules have attached to the next key. */
void rdb_skip_key_metadata(struct rdb_input *in);

#endif
