/* The keys of a live cache or of a dump, read the same way. */
#ifndef INSPECT_SOURCE_H
#define INSPECT_SOURCE_H

#include "dump/reader.h"

#define SOURCE_DETAILS "SOURCE is a cache, a dump file, or - for a dump on standard input."

struct source {
    struct dump_origin origin; /* Of a live cache too, as of its opening. */
    struct larder *cache;      /* NULL for a dump. */
    struct dump_reader *dump;  /* NULL for a cache. */
    const char *name;          /* For messages. */
    uint64_t id, cursor;
    char key[LARDER_KEY_MAX];
};

/* A word means the cache of that name if there is one, and else a dump in the current folder. */
struct source *source_open(const char *name);

/* Takes over the handle. */
struct source *source_of_cache(struct larder *cache, const char *name);
void source_close(struct source *source);

/*
 * Gives the next key, which lasts until the next call, or false at the end. A dump's TTLs count
 * from when it was taken. Fails rather than end early: on damage, or if the cache is replaced.
 * For a cache, item may be NULL.
 */
bool source_next(struct source *source, struct dump_bytes *key, struct larder_item *item);

/* A dump's file, or standard input for "-", and its name for messages. */
FILE *dump_file_open(const char *path, const char **name);

/* Exits with a message if reading or writing the dump has failed. */
void must_be_sound(const struct blocks *blocks, const char *name);

/* As Redis's TYPE gives it. */
const char *type_name(enum larder_type type);

#endif
