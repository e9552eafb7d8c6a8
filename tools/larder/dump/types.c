#include "dump/types.h"

#include "cli/clock.h"
#include "cli/fail.h"
#include "dump/writer.h"

static bool save_string(struct blocks *out, struct larder *cache, const struct dump_item *item)
{
    (void)cache;
    dump_write_item(out, item);
    return true;
}

static enum larder_status load_string(struct larder *cache, struct dump_reader *reader,
                                      const struct dump_item *item,
                                      const struct larder_put_options *options)
{
    (void)reader;
    return larder_put(cache, item->key.bytes, item->key.length, item->value, item->length, options);
}

static const struct codec {
    /* Gives false if the key went away or changed its type, and anything written is void. */
    bool (*save)(struct blocks *out, struct larder *cache, const struct dump_item *item);
    enum larder_status (*load)(struct larder *cache, struct dump_reader *reader,
                               const struct dump_item *item,
                               const struct larder_put_options *options);
} codecs[DUMP_TYPES] = {
    [LARDER_STRING] = {save_string, load_string},
};

/* Describes a key of any type, and copies a string, as of one instant. */
static bool peek(struct larder *cache, struct dump_bytes key, struct buffer *value,
                 struct larder_item *item)
{
    for (;;) {
        enum larder_status status = buffer_peek(value, cache, key.bytes, key.length, item);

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

    while (peek(cache, key, scratch, &seen)) {
        struct dump_item item = {.key = key,
                                 .type = seen.type,
                                 .flags = seen.flags,
                                 .note = seen.note,
                                 .deadline_ms = seen.ttl_ms ? now_ms + seen.ttl_ms : 0,
                                 .footprint = seen.footprint,
                                 .length = seen.length,
                                 .value = scratch->bytes};

        if (!dump_can_load(item.type))
            fail("the cache holds a key of type %d, which this larder cannot dump; use the "
                 "version that the application uses",
                 item.type);
        if (codecs[item.type].save(out, cache, &item))
            return true;
    }
    return false;
}

bool dump_can_load(enum larder_type type)
{
    return (unsigned)type < DUMP_TYPES && codecs[type].load;
}

enum larder_status dump_load(struct larder *cache, struct dump_reader *reader,
                             const struct dump_item *item, const struct larder_put_options *options)
{
    return codecs[item->type].load(cache, reader, item, options);
}
