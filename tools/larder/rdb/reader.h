/*
 * Reads a snapshot of Redis or Valkey, which is untrusted input, as the items of a dump. Its one
 * checksum comes last, so nothing that it gives is verified until the end.
 */
#ifndef RDB_READER_H
#define RDB_READER_H

#include "dump/gather.h"
#include "rdb/contents.h"
#include "rdb/encodings.h"
#include "rdb/frame.h"

struct rdb_options {
    bool one_database;
    uint64_t database;
    uint64_t now_ms; /* Hashes' fields that have expired by then are dropped. */
    bool thorough;   /* Fail on a value that is only measured, if gathering it would fail. */
};

struct rdb_reader {
    struct rdb_options options;
    struct rdb_dialect dialect;
    struct rdb_contents contents;
    uint64_t database;                 /* The latest item's. */
    const struct rdb_encoding *unread; /* Of its value, until that is read. */
    char key[LARDER_KEY_MAX];
    struct rdb_input in; /* in.problem tells of a failure. */
};

/* Reads as far as the first key. Unless copy is NULL, whatever is read is also written there. */
struct rdb_reader *rdb_reader_new(FILE *file, FILE *copy, const struct rdb_options *options);

/* Leaves the files open. */
void rdb_reader_free(struct rdb_reader *reader);

/* These two work as archive_next() and archive_value() do. */
bool rdb_read_item(struct rdb_reader *reader, struct dump_item *item);
enum value_kind rdb_read_value(struct rdb_reader *reader, struct dump_item *item,
                               struct gathering *value);

#endif
