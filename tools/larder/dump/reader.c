#include "dump/reader.h"

#include <bsd/inttypes.h>
#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/fail.h"
#include "dump/properties.h"

enum { SHORT_NUMBER_BYTES = 8 };

static uint64_t malformed(struct blocks *in, const char *what)
{
    blocks_fail(in, "is damaged: %s before byte %" PRIu64 " is not valid; take a new dump", what,
                in->offset);
    return 0;
}

static uint64_t get_any_number(struct blocks *in, const char *what)
{
    uint64_t number = 0;

    for (unsigned shift = 0; in->at < in->end || blocks_read_more(in); shift += 7) {
        uint64_t byte = in->bytes[in->at++];

        if (shift == 63 && byte > 1)
            break;
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return malformed(in, what);
}

/* Gives 0 after any failure. As a mark or a length, 0 ends every loop. */
static inline __attribute__((always_inline)) uint64_t get_number(struct blocks *in, uint64_t most,
                                                                 const char *what)
{
    uint64_t number = 0;

    /* Nearly every number is short and within the block, and needs no check at each byte. */
    if (in->end - in->at >= SHORT_NUMBER_BYTES) {
        for (size_t i = 0; i < SHORT_NUMBER_BYTES; i++) {
            uint64_t byte = in->bytes[in->at + i];

            number |= (byte & 0x7f) << 7 * i;
            if (byte < 0x80) {
                in->at += i + 1;
                return number <= most ? number : malformed(in, what);
            }
        }
    }
    number = get_any_number(in, what);
    return number <= most ? number : malformed(in, what);
}

/* The buffer grows as bytes arrive, so a corrupt length cannot cause a huge allocation. */
static struct dump_bytes get_bytes(struct blocks *in, size_t length, struct buffer *buffer)
{
    size_t done = 0;

    buffer_reserve(buffer, 0);
    while (done < length && (in->at < in->end || blocks_read_more(in))) {
        size_t part = MIN(length - done, in->end - in->at);

        buffer_reserve(buffer, done + part);
        memcpy(buffer->bytes + done, in->bytes + in->at, part);
        in->at += part;
        done += part;
    }
    return (struct dump_bytes){buffer->bytes, done};
}

/* As get_bytes(), but valid only until the next read, which avoids a copy for most values. */
static struct dump_bytes view_bytes(struct blocks *in, size_t length, struct buffer *buffer)
{
    if (length > in->end - in->at)
        return get_bytes(in, length, buffer);
    in->at += length;
    return (struct dump_bytes){in->bytes + in->at - length, length};
}

static void get_text(struct dump_reader *reader, char text[DUMP_TEXT_MAX + 1])
{
    size_t length = get_number(&reader->in, DUMP_TEXT_MAX, "a property");
    struct dump_bytes got = get_bytes(&reader->in, length, &reader->value);

    *(char *)mempcpy(text, got.bytes, got.length) = '\0';
}

static void get_property(struct dump_reader *reader)
{
    const struct dump_property *property = dump_properties;
    char name[DUMP_TEXT_MAX + 1], value[DUMP_TEXT_MAX + 1] = "";
    int error = 0;

    get_text(reader, name);
    get_text(reader, value);
    while (property->name && strcmp(property->name, name) != 0)
        property++;
    if (!property->name)
        return;

    char *field = (char *)&reader->origin + property->offset;
    if (property->is_text)
        memcpy(field, value, sizeof value);
    else
        *(uint64_t *)field = strtou(value, NULL, 10, 0, UINT64_MAX, &error);
    if (error)
        malformed(&reader->in, "a property");
}

struct dump_reader *dump_reader_new(FILE *file, FILE *copy)
{
    struct dump_reader *reader = allocated(calloc(1, sizeof *reader));

    reader->in.file = file;
    reader->in.copy = copy;
    blocks_read_start(&reader->in);
    while (get_number(&reader->in, DUMP_MORE, "a mark") == DUMP_MORE)
        get_property(reader);
    return reader;
}

void dump_reader_free(struct dump_reader *reader)
{
    free(reader->key.bytes);
    free(reader->name.bytes);
    free(reader->value.bytes);
    free(reader);
}

bool dump_read_item(struct dump_reader *reader, struct dump_item *item)
{
    struct blocks *in = &reader->in;

    dump_skip_members(reader);
    if (get_number(in, DUMP_MORE, "a mark") == DUMP_END) {
        blocks_read_finish(in);
        return false;
    }
    item->type = reader->type = (enum larder_type)get_number(in, DUMP_TYPES - 1, "a type");
    item->flags = (uint16_t)get_number(in, UINT16_MAX, "a set of flags");
    item->note = get_number(in, UINT64_MAX, "a note");
    item->deadline_ms = get_number(in, UINT64_MAX, "a deadline");
    item->footprint = get_number(in, LARDER_SIZE_MAX, "a footprint");
    item->length = get_number(in, LARDER_VALUE_MAX, "a length");

    size_t key_length = get_number(in, LARDER_KEY_MAX, "a key's length");
    bool string = item->type == LARDER_STRING;
    bool in_one_block = string && key_length + item->length <= in->end - in->at;
    item->key = (in_one_block ? view_bytes : get_bytes)(in, key_length, &reader->key);
    item->value = string ? view_bytes(in, item->length, &reader->value).bytes : NULL;
    reader->members = string ? DUMP_END : DUMP_MORE;
    return !*in->problem;
}

static bool is_score(struct dump_bytes value)
{
    union {
        uint64_t bits;
        double number;
    } score;

    if (value.length != sizeof score)
        return false;
    memcpy(&score, value.bytes, sizeof score);
    score.bits = le64toh(score.bits);
    return !isnan(score.number);
}

enum dump_mark dump_read_member(struct dump_reader *reader, struct dump_member *member)
{
    struct blocks *in = &reader->in;

    if (reader->members == DUMP_MORE)
        reader->members = (enum dump_mark)get_number(in, DUMP_VOID, "a mark");
    if (reader->members == DUMP_MORE) {
        member->name = get_bytes(in, get_number(in, LARDER_VALUE_MAX, "a member"), &reader->name);
        member->value =
            view_bytes(in, get_number(in, LARDER_VALUE_MAX, "a member"), &reader->value);
        if (reader->type == LARDER_ZSET ? !is_score(member->value)
                                        : reader->type != LARDER_HASH && member->value.length)
            malformed(in, "a member");
    }
    if (*in->problem)
        reader->members = DUMP_VOID;
    return reader->members;
}

enum dump_mark dump_skip_members(struct dump_reader *reader)
{
    struct dump_member member;

    while (reader->members == DUMP_MORE)
        dump_read_member(reader, &member);
    return reader->members;
}
