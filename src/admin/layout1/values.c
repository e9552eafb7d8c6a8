/*
 * A large string is chunks whose ids follow its descriptor's. A small collection is one leaf. A
 * large one is B+trees whose nodes are chunks, and a list also has a leaf for each end, after its
 * descriptor.
 *
 *   node   | count: 2 | style: 1 | level: 1 | size: 4 | label: 8 | rows | texts |
 *   row    | order: 0, 4 or 8 | inner: child 8, unused 8 | with texts: where they end 2 |
 *   texts  | lead: 1 | name | value |
 *   lead   | the value is a blob: 1 bit | the name's length, or 127 for a blob: 7 bits |
 *   blob   | unused: 20 | length: 4 | the id of its first chunk: 8 |
 *
 * A blob's chunks have consecutive ids, and each starts with a node's header.
 */
#include "admin/layout1/values.h"

#include <lz4.h>

#define LEAD_VALUE_BLOB 0x80U
#define LEAD_NAME 0x7fU
#define BLOB_BYTES 32
#define LZ4_RATIO_MAX 256

enum style { HASHED, SCORED, LISTED };

struct node {
    struct {
        uint16_t count;
        uint8_t style, level;
        uint32_t size;
        uint64_t label;
    } header;
    const unsigned char *rows;
    unsigned order_width, stride;
};

#define NODE_HEADER sizeof(((struct node *)0)->header)

/* A name or a value: bytes in a node, or a blob. */
struct text {
    const unsigned char *bytes;
    uint32_t length;
    uint64_t blob;
};

void v1_copy_body(struct v1_body *body, const struct v1_record *record)
{
    body->length = record->body_len;
    body->compressed = record->options & V1_COMPRESSED;
    shared_read(body->bytes, record->body, body->length);
}

/* Copies one of the item's chunks to reader->chunk. */
static enum larder_status fetch(struct v1_reader *reader, uint64_t id)
{
    struct v1_snapshot chunk;
    const struct v1_record *record = &chunk.record;

    do {
        if (!v1_find_chunk(reader->old, id, &chunk) || record->size > reader->bytes_left ||
            record->field[V1_OWNER_ID] != reader->descriptor.id ||
            record->field[V1_OWNER_HASH] != reader->key_hash)
            return LARDER_CORRUPT;
        v1_copy_body(&reader->chunk, record);
    } while (!v1_intact(reader->old, &chunk));
    reader->bytes_left -= record->size;
    return pace_step(reader->pace, record->size);
}

/* ---- Strings ---- */

static enum larder_status append_body(struct v1_reader *reader, const struct v1_body *body)
{
    uint32_t length = (uint32_t)body->length;
    unsigned char *plain;

    if (body->compressed) {
        memcpy(&length, body->bytes, sizeof length);
        if (body->length <= sizeof length || length > LZ4_RATIO_MAX * body->length)
            return LARDER_CORRUPT;
    }

    enum larder_status status = transit_extend(reader->item, length, &plain);
    if (status != LARDER_OK)
        return status;
    reader->item->compressed |= body->compressed;
    if (!body->compressed)
        memcpy(plain, body->bytes, length);
    else if (LZ4_decompress_safe((const char *)body->bytes + sizeof length, (char *)plain,
                                 (int)(body->length - sizeof length), (int)length) != (int)length)
        return LARDER_CORRUPT;
    return pace_step(reader->pace, length);
}

static enum larder_status read_large_string(struct v1_reader *reader)
{
    const struct v1_descriptor *descriptor = &reader->descriptor;
    enum larder_status status = descriptor->length <= LARDER_VALUE_MAX ? LARDER_OK : LARDER_CORRUPT;

    for (uint64_t i = 1; status == LARDER_OK && i <= descriptor->root[0]; i++) {
        status = fetch(reader, descriptor->id + i * V1_CHUNK_ID_STEP);
        if (status == LARDER_OK)
            status = append_body(reader, &reader->chunk);
        if (reader->item->length > descriptor->length)
            return LARDER_CORRUPT;
    }
    return status == LARDER_OK && reader->item->length != descriptor->length ? LARDER_CORRUPT
                                                                             : status;
}

/* ---- Collections ---- */

static enum style style_of(enum larder_type type)
{
    return type == LARDER_LIST ? LISTED : type == LARDER_ZSET ? SCORED : HASHED;
}

/* Returns false unless the bytes start with a node of the item's style, and hold its rows. */
static bool parse_node(const struct v1_reader *reader, const unsigned char *bytes, size_t length,
                       struct node *node)
{
    enum style style = style_of(reader->item->type);

    if (length < NODE_HEADER)
        return false;
    memcpy(&node->header, bytes, NODE_HEADER);

    bool inner = node->header.level > 0;
    node->rows = bytes + NODE_HEADER;
    node->order_width = style == HASHED ? 4 : style == SCORED || inner ? 8 : 0;
    node->stride = node->order_width + (inner ? 16 : 0) + (!inner || style == SCORED ? 2 : 0);
    return node->header.style == style && node->header.level < V1_HEIGHT_MAX &&
           node->header.size <= MIN(length, (size_t)V1_NODE_MAX) &&
           NODE_HEADER + node->header.count * node->stride <= node->header.size;
}

static bool parse_text(const unsigned char *bytes, size_t size, bool blob, struct text *text)
{
    *text = (struct text){bytes, (uint32_t)size, 0};
    if (!blob)
        return true;
    if (size != BLOB_BYTES)
        return false;
    memcpy(&text->length, bytes + 20, sizeof text->length);
    memcpy(&text->blob, bytes + 24, sizeof text->blob);
    return text->blob && text->length <= LARDER_VALUE_MAX;
}

/* The texts of an entry take at least a byte. */
static bool parse_entry(const unsigned char *texts, size_t size, struct text *name,
                        struct text *value)
{
    bool name_is_blob = (*texts & LEAD_NAME) == LEAD_NAME;
    size_t name_size = name_is_blob ? BLOB_BYTES : *texts & LEAD_NAME;

    return name_size < size && parse_text(texts + 1, name_size, name_is_blob, name) &&
           parse_text(texts + 1 + name_size, size - 1 - name_size, *texts & LEAD_VALUE_BLOB, value);
}

static enum larder_status copy_text(struct v1_reader *reader, const struct text *text,
                                    unsigned char *to)
{
    const struct v1_body *chunk = &reader->chunk;

    if (!text->blob) {
        memcpy(to, text->bytes, text->length);
        return LARDER_OK;
    }
    for (uint64_t done = 0, id = text->blob; done < text->length; id += V1_CHUNK_ID_STEP) {
        enum larder_status status = fetch(reader, id);

        if (status != LARDER_OK)
            return status;
        if (chunk->length <= NODE_HEADER || chunk->length - NODE_HEADER > text->length - done)
            return LARDER_CORRUPT;
        memcpy(to + done, chunk->bytes + NODE_HEADER, chunk->length - NODE_HEADER);
        done += chunk->length - NODE_HEADER;
    }
    return LARDER_OK;
}

/* An order is a score's bits, changed so that they sort as an unsigned number. */
static uint64_t score_bits(const unsigned char *row)
{
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t order;

    memcpy(&order, row, sizeof order);
    return order & sign ? order & ~sign : ~order;
}

static enum larder_status add_member(struct v1_reader *reader, const unsigned char *row,
                                     struct text name, struct text value)
{
    enum larder_type type = reader->item->type;
    uint64_t score = type == LARDER_ZSET ? score_bits(row) : 0;
    unsigned char *texts;

    if (type == LARDER_LIST)
        name = (struct text){row, 0, 0};
    else if (type != LARDER_HASH)
        value = (struct text){(unsigned char *)&score, type == LARDER_ZSET ? sizeof score : 0, 0};
    if ((name.blob ? (uint64_t)name.length : 0) + (value.blob ? value.length : 0) >
        reader->bytes_left)
        return LARDER_CORRUPT;

    enum larder_status status = transit_add_member(reader->item, name.length, value.length, &texts);
    if (status == LARDER_OK)
        status = copy_text(reader, &name, texts);
    return status == LARDER_OK ? copy_text(reader, &value, texts + name.length) : status;
}

static enum larder_status read_leaf(struct v1_reader *reader, const struct node *leaf)
{
    size_t rows_size = leaf->header.count * leaf->stride;
    size_t texts_size = leaf->header.size - NODE_HEADER - rows_size;
    enum larder_status status = LARDER_OK;
    uint16_t start = 0, end;
    struct text name, value;

    for (unsigned at = 0; status == LARDER_OK && at < leaf->header.count; at++, start = end) {
        const unsigned char *row = leaf->rows + at * leaf->stride;

        memcpy(&end, row + leaf->order_width, sizeof end);
        if (end <= start || end > texts_size ||
            !parse_entry(leaf->rows + rows_size + start, end - start, &name, &value))
            return LARDER_CORRUPT;
        status = add_member(reader, row, name, value);
    }
    return status;
}

/* Reads the leaves under a node, whose level must be below its parent's. */
static enum larder_status read_tree(struct v1_reader *reader, uint64_t id, unsigned parent_level)
{
    enum larder_status status = fetch(reader, id);
    struct node node;

    if (status != LARDER_OK)
        return status;
    if (!parse_node(reader, reader->chunk.bytes, reader->chunk.length, &node) ||
        node.header.level >= parent_level)
        return LARDER_CORRUPT;
    node.rows = memcpy(reader->nodes[node.header.level], node.rows, node.header.size - NODE_HEADER);
    if (node.header.level == 0)
        return read_leaf(reader, &node);
    for (unsigned at = 0; status == LARDER_OK && at < node.header.count; at++) {
        memcpy(&id, node.rows + at * node.stride + node.order_width, sizeof id);
        status = read_tree(reader, id, node.header.level);
    }
    return status;
}

/* Reads the leaf at an offset in the item's own record, and moves the offset past it. */
static enum larder_status read_inline_leaf(struct v1_reader *reader, size_t *offset)
{
    struct node leaf;

    if (!parse_node(reader, reader->head.bytes + *offset, reader->head.length - *offset, &leaf) ||
        leaf.header.level > 0)
        return LARDER_CORRUPT;
    *offset += leaf.header.size;
    return read_leaf(reader, &leaf);
}

static enum larder_status read_large_collection(struct v1_reader *reader)
{
    enum style style = style_of(reader->item->type);
    uint64_t root = reader->descriptor.root[style != HASHED];
    size_t offset = sizeof reader->descriptor;
    enum larder_status status = style == LISTED ? read_inline_leaf(reader, &offset) : LARDER_OK;

    if (status == LARDER_OK && root)
        status = read_tree(reader, root, V1_HEIGHT_MAX);
    if (status == LARDER_OK && style == LISTED)
        status = read_inline_leaf(reader, &offset);
    return status == LARDER_OK && reader->item->members != reader->descriptor.length
               ? LARDER_CORRUPT
               : status;
}

enum larder_status v1_read_value(struct v1_reader *reader)
{
    bool string = reader->item->type == LARDER_STRING;

    transit_clear(reader->item);
    reader->bytes_left = 0;
    if (!reader->large)
        return string ? append_body(reader, &reader->head) : read_inline_leaf(reader, &(size_t){0});
    memcpy(&reader->descriptor, reader->head.bytes, sizeof reader->descriptor);
    reader->bytes_left = MIN(reader->descriptor.bytes, reader->old->bytes);
    return string ? read_large_string(reader) : read_large_collection(reader);
}
