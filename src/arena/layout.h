/*
 * Where everything is. The file is an array of equal blocks:
 *
 *   | header, regions | segments ... | segment table | hole | late segments ...
 *   0                 first_segment  table_block     ^      extension
 *                                                    the end of the file at creation
 *
 * The segment table has a part for each group of blocks, and grows into the hole as the file does.
 *
 * The creator plans the layout and stores it in the header. Everyone else validates a private copy
 * of that, so builds that would plan a file differently can share one.
 */
#ifndef ARENA_LAYOUT_H
#define ARENA_LAYOUT_H

#include <larder.h>

#define GROWTH_MAX 256 /* An arena can grow to this many times its initial size, */
#define SHRINK_MAX 32  /* and shrink to this fraction of it. */
#define GROUP_BLOCKS 64
#define LANES_MAX 128 /* A lane's number has seven bits. */
#define REGIONS_MAX 20

#define HEADER_BYTES 1536
#define MARK_OFFSET 4096 /* A copy of the magic, to recognise a cache whose first page is gone. */

/* In the order in which regions are laid out. */
enum placement {
    PLACE_KEPT,  /* Keeps its memory when the arena is retired, for the calls still under way. */
    PLACE_FIXED, /* Any other region before the segments. */
    PLACE_TABLE, /* At table_block. */
};

/*
 * How a module declares a region. Raise the version whenever the meaning of its bytes changes.
 * A region has at least the sum of the first four sizes.
 */
struct region_spec {
    uint32_t version;
    enum placement placement;
    uint32_t fixed, per_lane, per_shard, per_group;
    uint32_t share;     /* If not 0, it gets this fraction of the arena: 1 / share. */
    uint32_t share_max; /* If not 0, the most bytes that `share` may give it. */
    bool optional;      /* It gets the bytes that the creator asks for, which may be none. */
};

/* The specs of a build, by region id. Unused ids are NULL. */
typedef const struct region_spec *region_specs[REGIONS_MAX];

/* Stored in the header as it is. */
struct layout {
    uint32_t shift; /* A block, and so a segment, has 1 << shift bytes. */
    uint32_t lanes, shards;
    uint32_t first_segment, table_block, created_blocks, extension, blocks_max;
    uint32_t kept_bytes; /* Where the last PLACE_KEPT region ends. */
    uint64_t size_max;

    /* The directory. An unused entry is all zero. */
    struct region {
        uint32_t id, version;
        uint64_t offset, bytes;
    } region[REGIONS_MAX];
};

/* The most address space that the hole takes in an arena created with this size. */
uint64_t layout_hole_max(uint64_t size);

/* The size is within larder.h's limits, and the optional region takes at most a quarter of it. */
void layout_plan(struct layout *layout, const region_specs specs, uint64_t size,
                 uint64_t optional_bytes);

/*
 * Returns LARDER_INCOMPATIBLE if the regions or their versions differ from the specs, and
 * LARDER_CORRUPT if the geometry is impossible.
 */
enum larder_status layout_validate(const struct layout *layout, const region_specs specs);

static inline uint64_t layout_bytes(const struct layout *layout, uint64_t blocks)
{
    return blocks << layout->shift;
}

/* How many blocks `bytes` needs, rounded up. */
static inline uint32_t layout_blocks(const struct layout *layout, uint64_t bytes)
{
    return (uint32_t)((bytes + layout_bytes(layout, 1) - 1) >> layout->shift);
}

/* How many groups `blocks` needs, rounded up. */
static inline uint32_t layout_groups(uint32_t blocks)
{
    return (blocks + GROUP_BLOCKS - 1) / GROUP_BLOCKS;
}

#endif
