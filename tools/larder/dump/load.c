#include "dump/load.h"

#include <endian.h>
#include <string.h>

static struct larder_member *members_of(const struct loader *loader)
{
    return (struct larder_member *)loader->members.bytes;
}

static double score_of(struct dump_bytes value)
{
    uint64_t bits;
    double score;

    memcpy(&bits, value.bytes, sizeof bits);
    bits = le64toh(bits);
    memcpy(&score, &bits, sizeof score);
    return score;
}

/* The buffer moves as it grows, so the members get their pointers last. */
static void point_members(const struct loader *loader, size_t count)
{
    const char *at = loader->bytes.bytes;

    for (size_t i = 0; i < count; i++) {
        struct larder_member *member = &members_of(loader)[i];

        member->bytes = at;
        member->value = at + member->length;
        at += member->length + member->value_len;
    }
}

/* Reads a collection's members. One that is far too big is not allowed to fill the heap. */
static enum larder_status gather(struct loader *loader, enum larder_type type, size_t *count)
{
    struct dump_member next;
    enum dump_mark mark;
    size_t used = 0;

    for (*count = 0; (mark = dump_read_member(loader->reader, &next)) == DUMP_MORE; ++*count) {
        size_t end = used + next.name.length + next.value.length;

        if (end + *count > 2 * loader->value_max) {
            loader->why = "the collection is far over the limit of a quarter of the cache";
            return dump_skip_members(loader->reader) == DUMP_END ? LARDER_TOO_BIG : LARDER_MISS;
        }
        buffer_reserve(&loader->members, (*count + 1) * sizeof(struct larder_member));
        buffer_reserve(&loader->bytes, end);
        members_of(loader)[*count] =
            (struct larder_member){.length = next.name.length,
                                   .value_len = next.value.length,
                                   .score = type == LARDER_ZSET ? score_of(next.value) : 0};
        memcpy(mempcpy(loader->bytes.bytes + used, next.name.bytes, next.name.length),
               next.value.bytes, next.value.length);
        used = end;
    }
    point_members(loader, *count);
    return mark == DUMP_END && *count > 0 ? LARDER_OK : LARDER_MISS;
}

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
    size_t count;

    if (item->type == LARDER_STRING)
        return store(loader, item,
                     &(struct larder_member){.bytes = item->value, .length = item->length}, 1);
    if (dump_item_expired(item))
        return LARDER_MISS;

    enum larder_status status = gather(loader, item->type, &count);
    return status == LARDER_OK ? store(loader, item, members_of(loader), count) : status;
}
