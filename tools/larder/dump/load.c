#include "dump/load.h"

static enum larder_status store(struct loader *loader, const struct dump_item *item,
                                const struct larder_member *members, size_t count)
{
    struct larder_import_options options = {.when = loader->when,
                                            .flags = item->flags,
                                            .overdraw = loader->overdraw,
                                            .note = item->note};

    if (item->deadline_ms) {
        uint64_t now = clock_ms(CLOCK_REALTIME);

        if (item->deadline_ms <= now)
            return LARDER_MISS;
        options.ttl_ms = item->deadline_ms - now;
    }

    enum larder_status status = larder_import(loader->cache, item->key.bytes, item->key.length,
                                              item->type, members, count, &options);
    if (status != LARDER_OK)
        loader->why = larder_last_error();
    return status;
}

enum larder_status dump_load(struct loader *loader, const struct dump_item *item)
{
    if (item->type == LARDER_STRING && item->value)
        return store(loader, item,
                     &(struct larder_member){.bytes = item->value, .length = item->length}, 1);
    if (item->type != LARDER_STRING && loader->value.whole)
        return store(loader, item, gathered_members(&loader->value), loader->value.count);
    loader->why = "the value is over the limit of a quarter of the cache";
    return dump_item_expired(item) ? LARDER_MISS : LARDER_TOO_BIG;
}
