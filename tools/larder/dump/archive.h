/* An archive is a file of items: a dump, or a snapshot of Redis. Both are read the same way. */
#ifndef DUMP_ARCHIVE_H
#define DUMP_ARCHIVE_H

#include "cli/command.h"
#include "dump/reader.h"
#include "rdb/reader.h"

/* clang-format off */
#define DB_FLAG {"db", "NUMBER", "Read only this database of a Redis snapshot."}
/* clang-format on */

/* It has one of the two readers. */
struct archive {
    struct dump_reader *dump;
    struct rdb_reader *snapshot;
};

/* What DB_FLAG asks for. */
struct rdb_options archive_options(const struct args *args);

/* An archive's file, or standard input for "-", and its name for messages. */
FILE *archive_file_open(const char *path, const char **name);

/* Whether a file starts as an archive does, or as one that people take for an archive. */
bool archive_recognizes(const char *path);

/* Reads up to the first item. Unless copy is NULL, whatever is read is also written there. */
struct archive archive_open(FILE *file, FILE *copy, const struct rdb_options *options);

/* Leaves the files open. */
void archive_close(struct archive *archive);

/* The first failure, to follow the file's name in a message, or NULL. */
const char *archive_problem(const struct archive *archive);

/* Of a snapshot's origin, only the time is known. */
struct dump_origin archive_origin(const struct archive *archive);

/*
 * Gives the next item's key, type and deadline, passing over the last one's value if that was not
 * read. The key lasts until the next call. Gives false on failure, and at the end, once the whole
 * file has been verified.
 */
bool archive_next(struct archive *archive, struct dump_item *item);

/*
 * Reads that item's value, and completes the item. A string is then at item->value, which may be
 * NULL if it is past the gathering's limit. A collection's members are in the gathering.
 */
enum value_kind archive_value(struct archive *archive, struct dump_item *item,
                              struct gathering *value);

#endif
