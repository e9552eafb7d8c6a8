/* Copying one key from a dump to a cache. */
#ifndef DUMP_LOAD_H
#define DUMP_LOAD_H

#include "cli/clock.h"
#include "dump/reader.h"

struct loader {
    struct larder *cache;
    struct dump_reader *reader;
    enum larder_when when;
    bool overdraw;      /* As in larder_import_options. */
    uint64_t value_max; /* As in larder_info. */

    /* These start zeroed. */
    struct buffer members, bytes; /* The owner frees them. */
    const char *why;              /* The cause of the latest failure, until the next call. */
};

static inline bool dump_item_expired(const struct dump_item *item)
{
    return item->deadline_ms && item->deadline_ms <= clock_ms(CLOCK_REALTIME);
}

/*
 * Stores an item in one step. A collection must be the one that the reader has just given. Gives
 * what larder_import() does, or LARDER_MISS for an item that has expired, or is empty or void.
 */
enum larder_status dump_load(struct loader *loader, const struct dump_item *item);

#endif
