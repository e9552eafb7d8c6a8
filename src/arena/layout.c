#include "arena/layout.h"

#include <larder.h>
#include <sys/param.h>

#include "arena/shared.h"

#define KIB UINT64_C(1024)

static uint32_t within(uint32_t least, uint32_t value, uint32_t most)
{
    return MAX(least, MIN(value, most));
}

/* Double hashing visits no bucket twice if their number is prime. */
static uint32_t prime_below(uint64_t bound)
{
    for (uint32_t number = (uint32_t)(bound - 1) | 1;; number -= 2) {
        uint32_t divisor = 3;

        while (divisor <= number / divisor && number % divisor)
            divisor += 2;
        if (divisor > number / divisor)
            return number;
    }
}

static void size_regions(struct layout *layout, uint64_t size, uint64_t events_size)
{
    uint64_t *bytes = layout->bytes;

    bytes[REGION_HEADER] = MARK_OFFSET - 4 * CONTROL_BYTES - HOLDS * CACHE_LINE;
    bytes[REGION_INDEX_CONTROL] = bytes[REGION_LOG_CONTROL] = CONTROL_BYTES;
    bytes[REGION_POLICY_CONTROL] = bytes[REGION_SWEEP_CONTROL] = CONTROL_BYTES;
    bytes[REGION_HOLDS] = HOLDS * CACHE_LINE;
    bytes[REGION_MARK] = 2 * CACHE_LINE;
    bytes[REGION_LANES] = layout->lanes * LANE_BYTES;
    bytes[REGION_COUNTERS] = (layout->lanes + 1) * COUNTER_BYTES;
    bytes[REGION_TALLIES] = (layout->tallies + SHARED_TALLIES) * 2 * CACHE_LINE;
    bytes[REGION_STAMPS] = layout->blocks_max * sizeof(uint64_t);
    bytes[REGION_UPSTREAM] = sizeof(struct larder_upstream);
    bytes[REGION_GHOSTS] = size / 128;
    bytes[REGION_SAMPLES] = MIN(size / 64, 512 * KIB);
    bytes[REGION_EVENTS] = events_size ? MAX(events_size, 16 * KIB) : 0;
    bytes[REGION_INDEX] = size / 9;
}

void layout_plan(struct layout *layout, uint64_t size, uint64_t events_size)
{
    /*
     * Opening a segment reads the whole segment table. With blocks of about 8 * sqrt(size) bytes
     * the table is about one block long, so that costs the same per byte written at any size.
     */
    *layout = (struct layout){.shift = (69 - (unsigned)__builtin_clzll(size)) / 2};

    uint32_t blocks = (uint32_t)(size >> layout->shift);
    layout->created_blocks = blocks;
    layout->size_max = MIN(size * GROWTH_MAX, LARDER_SIZE_MAX);
    layout->lanes = within(8, blocks / 16, LANES_MAX);
    layout->tallies = within(16, blocks / 8, 256);

    /* The hole costs addresses, which this allows for. */
    uint32_t grown = layout_blocks(layout, layout->size_max);
    layout->blocks_max = grown + grown / 32;
    size_regions(layout, size, events_size);

    uint64_t end = 0;
    for (enum region region = 0; region <= REGION_INDEX; region++) {
        layout->bytes[region] = roundup(layout->bytes[region], CACHE_LINE);
        layout->offset[region] = end;
        end += layout->bytes[region];
    }
    layout->first_segment = (uint32_t)((end + layout_bytes(layout, 1) / 2) >> layout->shift);
    layout->bytes[REGION_INDEX] =
        layout_bytes(layout, layout->first_segment) - layout->offset[REGION_INDEX];
    for (unsigned table = 0; table < INDEX_TABLES; table++) {
        uint64_t bytes = layout->bytes[REGION_INDEX] << (table ? table - 1 : 0);
        layout->buckets[table] = prime_below(MIN(bytes, LARDER_SIZE_MAX / 4) / CACHE_LINE);
    }

    layout->table_block = blocks - layout_blocks(layout, blocks * SEGMENT_ENTRY_BYTES);
    layout->offset[REGION_SEGMENT_TABLE] = layout_bytes(layout, layout->table_block);
    layout->bytes[REGION_SEGMENT_TABLE] = layout->blocks_max * SEGMENT_ENTRY_BYTES;
    layout->extension =
        layout->table_block + layout_blocks(layout, layout->bytes[REGION_SEGMENT_TABLE]);
}
