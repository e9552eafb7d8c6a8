/* The figures follow the arena's layout. A test compares the results with a real cache's. */
#include "rdb/footprint.h"

#include <sys/param.h>

enum { SLOT = 8, HEADER = 8, DEADLINE = 8, DESCRIPTOR = 40, ALIGNMENT = 4 };
enum { SHORT_HEADER = 4, SHORT_KEY_MAX = 127, SHORT_STRING_MAX = 511 };
enum { NODE_HEADER = 16, NODE_MAX = 1024, LIST_ENTRY = 3, HASHED_ENTRY = 7, SCORED_ENTRY = 11 };

/* A longer text is stored apart, and its node refers to it. */
enum { SHORT_NAME_MAX = 126, SHORT_VALUE_MAX = 352, REFERENCE = 32, APART = 64 };

/* The headers of chunks, and a tree's inner nodes, add one part in this many. */
enum { STRING_SHARE = 200, TREE_SHARE = 11 };

static uint64_t text_bytes(uint64_t length, uint64_t short_max)
{
    return length <= short_max ? length : REFERENCE + APART + length;
}

void footprint_add(struct footprint *members, enum larder_type type, uint64_t name, uint64_t value)
{
    uint64_t texts = text_bytes(name, type == LARDER_LIST ? SHORT_VALUE_MAX : SHORT_NAME_MAX) +
                     text_bytes(value, SHORT_VALUE_MAX);

    if (type == LARDER_ZSET) { /* A large one is two trees: by name, and by score. */
        members->in_record += SCORED_ENTRY + texts;
        members->in_tree += HASHED_ENTRY + texts + sizeof(double) + SCORED_ENTRY +
                            (name <= SHORT_NAME_MAX ? name : REFERENCE);
    } else {
        members->in_record += (type == LARDER_LIST ? LIST_ENTRY : HASHED_ENTRY) + texts;
        members->in_tree = members->in_record;
    }
}

static uint64_t with_record(const struct dump_item *item, uint64_t header, uint64_t body)
{
    return SLOT + roundup(header + item->key.length + body, ALIGNMENT);
}

static uint64_t long_header(const struct dump_item *item)
{
    return HEADER + (item->deadline_ms ? DEADLINE : 0);
}

uint64_t footprint_of_collection(const struct dump_item *item, const struct footprint *members)
{
    uint64_t leaf = NODE_HEADER + members->in_record;
    uint64_t tree = DESCRIPTOR + members->in_tree + members->in_tree / TREE_SHARE;

    return with_record(item, long_header(item), leaf <= NODE_MAX ? leaf : tree);
}

uint64_t footprint_of_string(const struct dump_item *item)
{
    if (item->key.length <= SHORT_KEY_MAX && item->length <= SHORT_STRING_MAX)
        return with_record(item, item->deadline_ms ? HEADER : SHORT_HEADER, item->length);
    return with_record(item, long_header(item), item->length + item->length / STRING_SHARE);
}
