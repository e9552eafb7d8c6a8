/* Copying one key from an archive to a cache. */
#ifndef DUMP_LOAD_H
#define DUMP_LOAD_H

#include "cli/clock.h"
#include "dump/format.h"
#include "dump/gather.h"

struct loader {
    struct larder *cache;
    enum larder_when when;
    bool overdraw;          /* As in larder_import_options. */
    struct gathering value; /* The latest that archive_value() read. */
    const char *why;        /* The cause of the latest failure, until the next call. */
};

static inline bool dump_item_expired(const struct dump_item *item)
{
    return item->deadline_ms && item->deadline_ms <= clock_ms(CLOCK_REALTIME);
}

/*
 * Stores an item in one step. A collection's members are those in the loader. Gives what
 * larder_import() does, or LARDER_MISS for an item that has expired.
 */
enum larder_status dump_load(struct loader *loader, const struct dump_item *item);

#endif
