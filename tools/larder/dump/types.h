/* Moving one key of each type between a cache and a dump. */
#ifndef DUMP_TYPES_H
#define DUMP_TYPES_H

#include "dump/reader.h"

/* Writes a key as it is now. Gives false if it has gone. */
bool dump_save(struct blocks *out, struct larder *cache, struct dump_bytes key,
               struct buffer *scratch);

/* The state for storing a dump's items. Set the first two fields, and zero the rest. */
struct loader {
    struct larder *cache;
    struct dump_reader *reader;
    struct buffer members, bytes; /* The owner frees them. */
    char why[512];                /* The cause of the latest failure. */
};

/*
 * Stores the item that the reader has just given, with the options' condition, flags, note and
 * TTL. Gives what larder_put() would, or LARDER_MISS for a collection that is empty or void.
 */
enum larder_status dump_load(struct loader *loader, const struct dump_item *item,
                             const struct larder_put_options *options);

/* Each returns the status, and records its cause in `why`: the text given, or the library's. */
static inline enum larder_status loader_refuse(struct loader *loader, enum larder_status status,
                                               const char *why)
{
    snprintf(loader->why, sizeof loader->why, "%s", why);
    return status;
}

static inline enum larder_status loader_note(struct loader *loader, enum larder_status status)
{
    return status == LARDER_OK ? status : loader_refuse(loader, status, larder_last_error());
}

#endif
