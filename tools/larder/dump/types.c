#include "dump/types.h"

#include "cli/clock.h"
#include "cli/fail.h"
#include "dump/members.h"
#include "dump/writer.h"

/* After this many failed attempts to save a collection in steps, copy it in one call. */
enum { TRIES_IN_STEPS = 3 };

/* Describes a key of any type, and copies a string, as of one instant. */
static bool peek(struct larder *cache, struct dump_bytes key, struct buffer *value,
                 struct larder_item *item)
{
    for (;;) {
        enum larder_status status =
            buffer_read(value, cache, key.bytes, key.length, LARDER_AS_PEEK, item);

        if (status != LARDER_WRONG_TYPE)
            return found(status);
        if (!found(larder_peek(cache, key.bytes, key.length, NULL, 0, item)))
            return false;
        if (item->type != LARDER_STRING)
            return true;
    }
}

bool dump_save(struct blocks *out, struct larder *cache, struct dump_bytes key,
               struct buffer *scratch)
{
    struct larder_item seen = {0};
    /* The clock is read first and lags a little, so a deadline can only come out early. */
    uint64_t now_ms = clock_ms(CLOCK_REALTIME_COARSE);

    for (unsigned tries = 0; peek(cache, key, scratch, &seen); tries++) {
        struct dump_item item = {.key = key,
                                 .type = seen.type,
                                 .flags = seen.flags,
                                 .note = seen.note,
                                 .deadline_ms = seen.ttl_ms ? now_ms + seen.ttl_ms : 0,
                                 .footprint = seen.footprint,
                                 .length = seen.length,
                                 .value = scratch->bytes};

        if ((unsigned)item.type >= DUMP_TYPES)
            fail("the cache holds a key of type %d, which this larder cannot dump; use the "
                 "version that the application uses",
                 item.type);
        if (item.type == LARDER_STRING) {
            dump_write_item(out, &item);
            return true;
        }
        if (tries < TRIES_IN_STEPS ? save_in_steps(out, cache, &item, seen.lineage)
                                   : save_at_once(out, cache, &item))
            return true;
    }
    return false;
}

enum larder_status dump_load(struct loader *loader, const struct dump_item *item,
                             const struct larder_put_options *options)
{
    if (item->type != LARDER_STRING)
        return load_in_steps(loader, item, options->when);
    return loader_note(loader, larder_put(loader->cache, item->key.bytes, item->key.length,
                                          item->value, item->length, options));
}
