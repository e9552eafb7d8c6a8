/* Moving one key of each type between a cache and a dump. */
#ifndef DUMP_TYPES_H
#define DUMP_TYPES_H

#include "dump/reader.h"

/* Writes a key as it is now. Gives false if it has gone. */
bool dump_save(struct blocks *out, struct larder *cache, struct dump_bytes key,
               struct buffer *scratch);

/* Whether dump_load() can store a type. */
bool dump_can_load(enum larder_type type);

/*
 * Stores the item that the reader has just given, with the options' condition, flags, note and
 * TTL. Gives what larder_put() would, or LARDER_MISS for a void collection.
 */
enum larder_status dump_load(struct larder *cache, struct dump_reader *reader,
                             const struct dump_item *item,
                             const struct larder_put_options *options);

#endif
