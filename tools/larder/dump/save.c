#include "dump/save.h"

#include <endian.h>
#include <string.h>

#include "cli/clock.h"
#include "cli/fail.h"
#include "dump/writer.h"

/* Copies and describes a key of any type. Its type may change between the two calls. */
static bool peek(struct larder *cache, struct dump_bytes key, struct scratch *scratch,
                 struct larder_item *item)
{
    enum larder_status status;

    do {
        status = buffer_read(&scratch->string, cache, key.bytes, key.length, LARDER_AS_PEEK, item);
        if (status == LARDER_WRONG_TYPE)
            status = larder_peek_members(cache, key.bytes, key.length, &scratch->members, item);
    } while (status == LARDER_WRONG_TYPE);
    return found(status);
}

static void write_member(struct blocks *out, enum larder_type type,
                         const struct larder_member *member)
{
    struct dump_bytes value = {"", 0};
    uint64_t bits;

    if (type == LARDER_HASH) {
        value = (struct dump_bytes){member->value, member->value_len};
    } else if (type == LARDER_ZSET) {
        memcpy(&bits, &member->score, sizeof bits);
        bits = htole64(bits);
        value = (struct dump_bytes){&bits, sizeof bits};
    }
    dump_write_member(out, &(struct dump_member){{member->bytes, member->length}, value});
}

bool dump_save(struct blocks *out, struct larder *cache, struct dump_bytes key,
               struct scratch *scratch)
{
    struct larder_item seen = {0};
    /* The clock is read first and lags a little, so a deadline can only come out early. */
    uint64_t now_ms = clock_ms(CLOCK_REALTIME_COARSE);

    if (!peek(cache, key, scratch, &seen))
        return false;
    if ((unsigned)seen.type >= DUMP_TYPES)
        fail("the cache holds a key of type %d, which this larder cannot dump; use the version "
             "that the application uses",
             seen.type);
    dump_write_item(out, &(struct dump_item){.key = key,
                                             .type = seen.type,
                                             .flags = seen.flags,
                                             .note = seen.note,
                                             .deadline_ms = seen.ttl_ms ? now_ms + seen.ttl_ms : 0,
                                             .footprint = seen.footprint,
                                             .length = seen.length,
                                             .value = scratch->string.bytes});
    if (seen.type == LARDER_STRING)
        return true;
    for (size_t i = 0; i < scratch->members.count; i++)
        write_member(out, seen.type, &scratch->members.at[i]);
    dump_write_members_end(out, DUMP_END);
    return true;
}
