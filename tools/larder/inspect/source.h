/* The keys of a live cache, a dump or a snapshot, read the same way. */
#ifndef INSPECT_SOURCE_H
#define INSPECT_SOURCE_H

#include "dump/archive.h"

#define SOURCE_DETAILS                                                                             \
    "SOURCE is a cache, a dump, a snapshot (.rdb) of Redis or Valkey, or - for one of\n"           \
    "those files on standard input. A snapshot's memory is what a cache would need."

struct source {
    struct dump_origin origin;           /* Of a live cache too, as of its opening. */
    struct larder *cache;                /* NULL for a file. */
    FILE *file;                          /* NULL for a cache. */
    struct archive archive;              /* What reads the file. */
    const struct rdb_contents *snapshot; /* NULL unless it is one. Complete at the end. */
    uint64_t database;                   /* Of a snapshot's latest key. */
    const char *name;                    /* For messages. */
    uint64_t id, cursor;
    char key[LARDER_KEY_MAX];
};

/*
 * Opens the first operand, as DB_FLAG asks. A word means the cache of that name if there is one,
 * and else a file in the current folder.
 */
struct source *source_open(const struct args *args);

/* Takes over the handle. */
struct source *source_of_cache(struct larder *cache, const char *name);
void source_close(struct source *source);

/*
 * Gives the next key, which lasts until the next call, or false at the end. A file's TTLs count
 * from when it was taken. Fails rather than end early: on damage, or if the cache is replaced.
 * For a cache, item may be NULL. A snapshot's keys include those of RDB_STREAM and its like.
 */
bool source_next(struct source *source, struct dump_bytes *key, struct larder_item *item);

/* Exits with a message if writing the dump has failed. */
void must_be_sound(const struct blocks *blocks, const char *name);

/* As Redis's TYPE gives it. */
const char *type_name(enum larder_type type);

#endif
