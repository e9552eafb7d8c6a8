/* How a snapshot begins and ends. */
#ifndef RDB_FRAME_H
#define RDB_FRAME_H

#include "rdb/input.h"

struct rdb_dialect {
    bool valkey; /* Valkey 9 and later. Before that, it wrote Redis's. */
    unsigned version;
};

/* Whether a file that starts so is a snapshot, of any version, or the first bytes of one. */
bool rdb_has_magic(const void *start, size_t length);

struct rdb_dialect rdb_read_header(struct rdb_input *in);

/*
 * Verifies what follows the last record. Gives the offset at which an append-only file's commands
 * start, or 0.
 */
uint64_t rdb_read_trailer(struct rdb_input *in, struct rdb_dialect dialect);

#endif
