/*
 * The fast path of finding one member of a hashed tree. It searches the nodes where they lie,
 * checks only the bounds that it touches, and validates each node before it believes what it read
 * there. Anything unusual, a race included, gives AGAIN, which here means "use the general path".
 */
#ifndef TREE_GLANCE_H
#define TREE_GLANCE_H

#include "store/plain_chunk.h"
#include "tree/node.h"

#define HASHED_LEAF_ROW 6
#define HASHED_INNER_ROW 20

struct glance {
    const void *name;
    size_t name_len;
    uint32_t order;

    void *buf; /* Receives the value, if it fits. NULL copies nothing. */
    size_t buf_size, value_len;
    size_t value_offset; /* Within its leaf. */
};

/* The nodes that a search has passed, root first. */
struct glance_path {
    unsigned depth;
    struct glance_step {
        uint64_t id;
        struct sighting stored;
        size_t offset; /* Of the next node's id or, in the leaf, of the value. */
    } step[HEIGHT_MAX];
};

static ALWAYS_INLINE uint32_t glance_u32(const unsigned char *at)
{
    uint32_t number;

    memcpy(&number, at, sizeof number);
    __asm__("" : "+r"(number)); /* The arena may change, so it must not be loaded twice. */
    return number;
}

/* Gives a node's number of rows, or 0 unless it is hashed, and its rows lie within `size` bytes. */
static ALWAYS_INLINE unsigned glance_open(const unsigned char *node, size_t size, unsigned *level)
{
    if (size < sizeof(struct node_header))
        return 0;

    uint32_t word = glance_u32(node);
    unsigned count = (uint16_t)word;
    *level = (uint8_t)(word >> 24);
    return (uint8_t)(word >> 16) == STYLE_HASHED &&
                   sizeof(struct node_header) +
                           (size_t)count * (*level ? HASHED_INNER_ROW : HASHED_LEAF_ROW) <=
                       size
               ? count
               : 0;
}

/* The last of these rows whose order is not above the one sought, or the first row. */
static ALWAYS_INLINE unsigned glance_search(const unsigned char *rows, unsigned count,
                                            size_t stride, uint32_t order)
{
    size_t at = 0;

    for (unsigned left = count; left > 1; left -= left / 2)
        at = glance_u32(rows + (at + left / 2) * stride) <= order ? at + left / 2 : at;
    return (unsigned)at;
}

/* For a leaf's row that has the order sought. Another name there is left to the general path. */
static ALWAYS_INLINE enum larder_status glance_entry(const unsigned char *node, size_t size,
                                                     unsigned count, unsigned at,
                                                     struct glance *glance)
{
    const unsigned char *row = node + sizeof(struct node_header) + (size_t)at * HASHED_LEAF_ROW;
    size_t texts = sizeof(struct node_header) + (size_t)count * HASHED_LEAF_ROW;
    size_t start = texts + (at ? glance_u32(row - 4) >> 16 : 0);
    size_t end = texts + (glance_u32(row + 2) >> 16), value = start + 1 + glance->name_len;

    if (caa_unlikely(value > end || end > size || node[start] != glance->name_len ||
                     !shared_equal(node + start + 1, glance->name, glance->name_len)))
        return AGAIN;
    glance->value_len = end - value;
    glance->value_offset = value;
    if (glance->buf && glance->value_len > glance->buf_size)
        return AGAIN;
    if (glance->buf)
        shared_read(glance->buf, node + value, glance->value_len);
    return LARDER_OK;
}

/* In a small table, whose rows are in no order. The caller validates the record. */
static ALWAYS_INLINE enum larder_status glance_small(const unsigned char *leaf, size_t size,
                                                     struct glance *glance)
{
    const unsigned char *rows = leaf + sizeof(struct node_header);
    unsigned level = 0, count = glance_open(leaf, size, &level), found = count;

    if (count == 0 || level > 0)
        return AGAIN;
    /* With no early exit, no branch depends on where the member is. */
    for (unsigned at = 0; at < count; at++)
        found = glance_u32(rows + (size_t)at * HASHED_LEAF_ROW) == glance->order ? at : found;
    return found < count ? glance_entry(leaf, size, count, found, glance) : LARDER_MISS;
}

/* Prefetches the child that a row's hint points to, so that it loads together with its bucket. */
static ALWAYS_INLINE void prefetch_hinted(const struct arena *arena, uint32_t hint)
{
    uint64_t hinted = (uint64_t)hint * CACHE_LINE;

    if (hinted - 1 >= arena_limit(arena))
        return;

    const unsigned char *start = arena_at(arena, hinted);
#pragma GCC unroll 16
    for (size_t line = 0; line < NODE_MAX; line += CACHE_LINE)
        __builtin_prefetch(start + line);
}

/* The search takes the last row of an order, so if the order is there at all, it is in this leaf.
 * `path` may be NULL. */
static ALWAYS_INLINE enum larder_status glance_tree(const struct arena *arena, uint64_t owner,
                                                    uint64_t id, struct glance *glance,
                                                    struct glance_path *path)
{
    struct sighting chunk;

    for (unsigned above = HEIGHT_MAX, level = 0; plain_find_chunk(arena, id, owner, &chunk);
         above = level) {
        const unsigned char *node = sighting_body(arena, &chunk);
        const unsigned char *rows = node + sizeof(struct node_header);
        unsigned count = glance_open(node, chunk.length, &level);

        if (caa_unlikely(count == 0 || level >= above))
            break;
        if (level == 0) {
            unsigned at = glance_search(rows, count, HASHED_LEAF_ROW, glance->order);
            enum larder_status status =
                glance_u32(rows + (size_t)at * HASHED_LEAF_ROW) == glance->order
                    ? glance_entry(node, chunk.length, count, at, glance)
                    : LARDER_MISS;

            if (path)
                path->step[path->depth++] = (struct glance_step){id, chunk, glance->value_offset};
            return sighting_intact(arena, &chunk) ? status : AGAIN;
        }
        rows +=
            (size_t)glance_search(rows, count, HASHED_INNER_ROW, glance->order) * HASHED_INNER_ROW;
        if (level == 1)
            prefetch_hinted(arena, glance_u32(rows + 16));
        if (path)
            path->step[path->depth++] = (struct glance_step){id, chunk, (size_t)(rows + 4 - node)};
        shared_read(&id, rows + 4, sizeof id);
        if (caa_unlikely(!sighting_intact(arena, &chunk)))
            break;
    }
    return AGAIN;
}

#endif
