/*
 * Where everything is. The file is an array of equal blocks:
 *
 *   | fixed regions, index | segments ... | segment table | hole | late segments and indexes ...
 *   0                      first_segment  table_block     ^      extension
 *                                                         the end of the file at creation
 *
 * The segment table has an entry per block, and grows into the hole as the file does. All of this
 * follows from two sizes that never change, so each process works it out for itself.
 */
#ifndef ARENA_LAYOUT_H
#define ARENA_LAYOUT_H

#include <stdint.h>

#define GROWTH_MAX 16     /* How many times its first size an arena can become. */
#define INDEX_TABLES 5    /* Each after the first doubles the index. */
#define LANES_MAX 128     /* A lane's number has seven bits. */
#define LANE_BYTES 128    /* Each room asserts that its structures fit these. */
#define COUNTER_BYTES 256 /* One row per lane, and one for those who hold none. */
#define SEGMENT_ENTRY_BYTES 64
#define CONTROL_BYTES 256
#define HOLDS 32
#define SHARED_TALLIES 16

enum region {
    REGION_HEADER,
    REGION_INDEX_CONTROL,
    REGION_LOG_CONTROL,
    REGION_POLICY_CONTROL,
    REGION_SWEEP_CONTROL,
    REGION_HOLDS,
    REGION_MARK, /* The magic again, to know a cache by when its first page is gone. */
    REGION_LANES,
    REGION_COUNTERS,
    REGION_TALLIES,
    REGION_STAMPS, /* Retiring an arena frees everything from here on. */
    REGION_UPSTREAM,
    REGION_GHOSTS,
    REGION_SAMPLES,
    REGION_EVENTS,
    REGION_INDEX,
    REGION_SEGMENT_TABLE,
    REGION_COUNT
};

#define MARK_OFFSET 4096

struct layout {
    unsigned shift; /* A block, and so a segment, has 1 << shift bytes. */
    uint32_t lanes, tallies;
    uint32_t first_segment, table_block, created_blocks, extension, blocks_max;
    uint32_t buckets[INDEX_TABLES];
    uint64_t size_max;
    uint64_t offset[REGION_COUNT], bytes[REGION_COUNT];
};

/* The size is within larder.h's limits, and the ring takes at most a quarter of it. */
void layout_plan(struct layout *layout, uint64_t size, uint64_t events_size);

static inline uint64_t layout_bytes(const struct layout *layout, uint64_t blocks)
{
    return blocks << layout->shift;
}

/* The blocks that it takes to hold so many bytes. */
static inline uint32_t layout_blocks(const struct layout *layout, uint64_t bytes)
{
    return (uint32_t)((bytes + layout_bytes(layout, 1) - 1) >> layout->shift);
}

#endif
