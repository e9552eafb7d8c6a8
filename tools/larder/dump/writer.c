#include "dump/writer.h"

#include <inttypes.h>
#include <string.h>

#include "dump/properties.h"

enum { NUMBER_BYTES_MAX = 10, ITEM_NUMBERS = 8 };

static unsigned char *encode(unsigned char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (unsigned char)(number | 0x80);
    *at++ = (unsigned char)number;
    return at;
}

static void put_number(struct blocks *out, uint64_t number)
{
    unsigned char bytes[NUMBER_BYTES_MAX];

    blocks_write(out, bytes, (size_t)(encode(bytes, number) - bytes));
}

static void put_bytes(struct blocks *out, const void *bytes, size_t length)
{
    put_number(out, length);
    blocks_write(out, bytes, length);
}

void dump_write_start(struct blocks *out, const struct dump_origin *origin)
{
    blocks_write_start(out);
    for (const struct dump_property *property = dump_properties; property->name; property++) {
        const char *value = (const char *)origin + property->offset;
        char digits[24];

        if (!property->is_text) {
            snprintf(digits, sizeof digits, "%" PRIu64, *(const uint64_t *)value);
            value = digits;
        }
        put_number(out, DUMP_MORE);
        put_bytes(out, property->name, strlen(property->name));
        put_bytes(out, value, strlen(value));
    }
    put_number(out, DUMP_END);
}

void dump_write_item(struct blocks *out, const struct dump_item *item)
{
    const uint64_t numbers[ITEM_NUMBERS] = {DUMP_MORE,    item->type,        item->flags,
                                            item->note,   item->deadline_ms, item->footprint,
                                            item->length, item->key.length};
    unsigned char bytes[ITEM_NUMBERS * NUMBER_BYTES_MAX], *end = bytes;

    for (size_t i = 0; i < ITEM_NUMBERS; i++)
        end = encode(end, numbers[i]);
    blocks_write(out, bytes, (size_t)(end - bytes));
    blocks_write(out, item->key.bytes, item->key.length);
    if (item->type == LARDER_STRING)
        blocks_write(out, item->value, item->length);
}

void dump_write_member(struct blocks *out, const struct dump_member *member)
{
    put_number(out, DUMP_MORE);
    put_bytes(out, member->name.bytes, member->name.length);
    put_bytes(out, member->value.bytes, member->value.length);
}

void dump_write_members_end(struct blocks *out, enum dump_mark mark)
{
    put_number(out, mark);
}

void dump_write_finish(struct blocks *out)
{
    put_number(out, DUMP_END);
    blocks_write_finish(out);
}
