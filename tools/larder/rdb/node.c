/*
 * Fixed-width fields are little-endian, except for the lengths of a ziplist's strings.
 *
 *   listpack  | bytes: 4 | entries: 2 | (encoding, text, the size of those two)... | END |
 *   ziplist   | bytes: 4 | tail: 4 | entries: 2 | (previous size, encoding, text)... | END |
 *   zipmap    | pairs: 1 | (length, name, length, spare: 1, value, spare bytes)... | END |
 *   intset    | width: 4 | entries: 4 | integers |
 */
#include "rdb/node.h"

enum { END = 0xff, FOUR_BYTES_FOLLOW = 0xfe };

#define UNCOUNTED UINT64_MAX

static bool refuse(struct rdb_node *node)
{
    static const char *const names[] = {[RDB_ZIPMAP] = "a zipmap",
                                        [RDB_ZIPLIST] = "a ziplist",
                                        [RDB_INTSET] = "an intset",
                                        [RDB_LISTPACK] = "a listpack"};

    rdb_malformed(node->in, names[node->packing]);
    return false;
}

/* Gives whether the header agrees with the node's length. */
static bool read_header(struct rdb_node *node, uint64_t length)
{
    struct rdb_input *in = node->in;

    if (node->packing == RDB_ZIPMAP) {
        unsigned pairs = rdb_byte(in);

        node->announced = pairs < FOUR_BYTES_FOLLOW ? 2 * pairs : UNCOUNTED;
        return true;
    }

    uint64_t first = rdb_little_endian(in, 4);
    if (node->packing == RDB_INTSET) {
        node->width = (unsigned)first;
        node->announced = rdb_little_endian(in, 4);
        return (first == 2 || first == 4 || first == 8) && length == 8 + first * node->announced;
    }
    rdb_bytes(in, NULL, node->packing == RDB_ZIPLIST ? 4 : 0);
    node->announced = rdb_little_endian(in, 2);
    if (node->announced == UINT16_MAX)
        node->announced = UNCOUNTED;
    return first == length;
}

struct rdb_node rdb_node_open(struct rdb_input *in, enum rdb_packing packing)
{
    struct rdb_node node = {.in = in, .packing = packing};
    struct rdb_text whole = rdb_text(in);

    if (whole.form == RDB_LZF) {
        rdb_text_decompress(in, &whole);
        rdb_divert(in, in->decompressed.bytes, whole.length);
    }
    node.end = rdb_offset(in) + whole.length;
    if (whole.form == RDB_INTEGER || whole.length > UINT32_MAX || !read_header(&node, whole.length))
        refuse(&node);
    return node;
}

/* A listpack's entry ends with its size, in seven bits a byte. */
static unsigned size_bytes(uint64_t size)
{
    return (70 - (unsigned)__builtin_clzll(size | 1)) / 7;
}

static struct rdb_text listpack_entry(struct rdb_node *node, unsigned first)
{
    static const unsigned widths[] = {2, 3, 4, 8};
    struct rdb_input *in = node->in;
    uint64_t start = rdb_offset(in) - 1;
    struct rdb_text entry = rdb_raw_text(0);

    if (first < 0x80)
        entry = rdb_integer_text(first);
    else if (first < 0xc0)
        entry = rdb_raw_text(first & 0x3f);
    else if (first < 0xe0) /* 13 bits, in two's complement. */
        entry = rdb_integer_text((int)((first & 0x0f) << 8 | rdb_byte(in)) -
                                 (first & 0x10 ? 0x1000 : 0));
    else if (first < 0xf0)
        entry = rdb_raw_text((first & 0x0f) << 8 | rdb_byte(in));
    else if (first == 0xf0)
        entry = rdb_raw_text(rdb_little_endian(in, 4));
    else if (first <= 0xf4)
        entry = rdb_integer_text(rdb_signed(in, widths[first - 0xf1]));
    else
        refuse(node);
    node->trailer = size_bytes(rdb_offset(in) - start + entry.stored);
    return entry;
}

static struct rdb_text ziplist_entry(struct rdb_node *node, unsigned first)
{
    struct rdb_input *in = node->in;

    rdb_bytes(in, NULL, first == FOUR_BYTES_FOLLOW ? 4 : 0);

    unsigned encoding = rdb_byte(in);
    if (encoding <= 0x80)
        return rdb_raw_text(rdb_long_number(in, encoding));
    if (encoding >= 0xf1 && encoding <= 0xfd)
        return rdb_integer_text(encoding - 0xf1);
    switch (encoding) {
    case 0xfe:
        return rdb_integer_text(rdb_signed(in, 1));
    case 0xc0:
        return rdb_integer_text(rdb_signed(in, 2));
    case 0xf0:
        return rdb_integer_text(rdb_signed(in, 3));
    case 0xd0:
        return rdb_integer_text(rdb_signed(in, 4));
    case 0xe0:
        return rdb_integer_text(rdb_signed(in, 8));
    default:
        refuse(node);
        return rdb_raw_text(0);
    }
}

static struct rdb_text zipmap_entry(struct rdb_node *node, unsigned first)
{
    uint64_t length = first == FOUR_BYTES_FOLLOW ? rdb_little_endian(node->in, 4) : first;
    bool is_value = node->entries % 2;

    node->trailer = is_value ? rdb_byte(node->in) : 0;
    return rdb_raw_text(length);
}

static void skip_trailer(struct rdb_node *node)
{
    if (node->trailer == 0)
        return;

    /* Before Redis 8.8, a size whose bits are all ones, such as 16,383, had a leading zero. */
    bool padded = rdb_byte(node->in) == 0 && node->packing == RDB_LISTPACK;
    for (node->trailer += padded; --node->trailer > 0;)
        rdb_byte(node->in);
}

static bool leave(struct rdb_node *node)
{
    if (rdb_offset(node->in) != node->end ||
        (node->announced != UNCOUNTED && node->announced != node->entries))
        refuse(node);
    rdb_resume(node->in);
    return false;
}

bool rdb_node_next(struct rdb_node *node, struct rdb_text *entry)
{
    struct rdb_input *in = node->in;

    if (!rdb_sound(in))
        return false;
    if (node->packing == RDB_INTSET) {
        if (node->entries == node->announced)
            return leave(node);
        *entry = rdb_integer_text(rdb_signed(in, node->width));
    } else {
        skip_trailer(node);

        unsigned first = rdb_byte(in);
        if (first == END)
            return leave(node);
        *entry = node->packing == RDB_LISTPACK  ? listpack_entry(node, first)
                 : node->packing == RDB_ZIPLIST ? ziplist_entry(node, first)
                                                : zipmap_entry(node, first);
    }
    node->entries++;
    return rdb_offset(in) + entry->stored <= node->end ? rdb_sound(in) : refuse(node);
}

void rdb_node_need(struct rdb_node *node, struct rdb_text *entry)
{
    if (rdb_node_next(node, entry))
        return;
    refuse(node);
    *entry = rdb_raw_text(0);
}
