#include "arena/layout.h"

#include <sys/param.h>

#include "base/shared.h"

#define SHIFT_MIN 13 /* The block shift of the smallest arena, and of the largest. */
#define SHIFT_MAX 22
#define SHARDS_MAX 256
#define TABLE_BYTES_PER_BLOCK 100      /* Rounded up. */
#define BLOCKS_MAX (UINT32_C(1) << 22) /* A block's number has 22 bits. */
#define FILE_MAX (UINT64_C(1) << 40)   /* A slot cannot point beyond this. */

/* Processors fetch cache lines in pairs, so regions never share a pair. */
#define REGION_ALIGN (2 * CACHE_LINE)

static uint32_t within(uint32_t least, uint32_t value, uint32_t most)
{
    return MAX(least, MIN(value, most));
}

static uint64_t least_bytes(const struct layout *layout, const struct region_spec *spec)
{
    return spec->fixed + (uint64_t)spec->per_lane * layout->lanes +
           (uint64_t)spec->per_shard * layout->shards +
           (uint64_t)spec->per_group * layout_groups(layout->blocks_max);
}

static uint64_t planned_bytes(const struct layout *layout, const struct region_spec *spec,
                              uint64_t size, uint64_t optional_bytes)
{
    uint64_t bytes = spec->share ? size / spec->share : 0;

    if (spec->optional && !optional_bytes)
        return 0;
    if (spec->optional)
        bytes = optional_bytes;
    if (spec->share_max)
        bytes = MIN(bytes, spec->share_max);
    return roundup(MAX(bytes, least_bytes(layout, spec)), REGION_ALIGN);
}

static bool covers_mark(uint64_t offset, uint64_t bytes)
{
    return offset < MARK_OFFSET + REGION_ALIGN && offset + bytes > MARK_OFFSET;
}

static void place_table(struct layout *layout, struct region *table, uint64_t group_bytes)
{
    layout->first_segment = layout_blocks(layout, table->offset);
    layout->table_block =
        layout->created_blocks -
        layout_blocks(layout, layout_groups(layout->created_blocks) * group_bytes);
    table->offset = layout_bytes(layout, layout->table_block);
    layout->extension = layout->table_block + layout_blocks(layout, table->bytes);
}

/*
 * Blocks have about 8 * sqrt(size) bytes. Larger ones waste more in the segments that are open or
 * spare, and smaller ones in the segment table and at the segments' ends.
 */
static uint32_t shift_for(uint64_t size)
{
    return (69 - (unsigned)__builtin_clzll(size)) / 2;
}

uint64_t layout_hole_max(uint64_t size)
{
    return (MIN(size * GROWTH_MAX, LARDER_SIZE_MAX) >> shift_for(size)) * TABLE_BYTES_PER_BLOCK;
}

void layout_plan(struct layout *layout, const region_specs specs, uint64_t size,
                 uint64_t optional_bytes)
{
    *layout = (struct layout){.shift = shift_for(size)};
    layout->created_blocks = (uint32_t)(size >> layout->shift);
    layout->size_max = MIN(size * GROWTH_MAX, LARDER_SIZE_MAX);
    layout->lanes = within(8, layout->created_blocks / 16, LANES_MAX);
    layout->shards = within(16, layout->created_blocks / 8, SHARDS_MAX);

    /* The extra 1/32 is for the hole, which uses up block numbers too. */
    uint32_t grown = layout_blocks(layout, layout->size_max);
    layout->blocks_max = grown + grown / 32;

    uint64_t end = HEADER_BYTES;
    for (enum placement placement = 0; placement <= PLACE_TABLE; placement++) {
        for (uint32_t id = 0; id < REGIONS_MAX; id++) {
            if (!specs[id] || specs[id]->placement != placement)
                continue;

            uint64_t bytes = planned_bytes(layout, specs[id], size, optional_bytes);
            if (covers_mark(end, bytes))
                end = MARK_OFFSET + REGION_ALIGN;
            layout->region[id] = (struct region){id, specs[id]->version, end, bytes};
            end += bytes;
            if (placement == PLACE_KEPT)
                layout->kept_bytes = (uint32_t)end;
            else if (placement == PLACE_TABLE)
                place_table(layout, &layout->region[id], specs[id]->per_group);
        }
    }
}

static bool geometry_sound(const struct layout *layout)
{
    return layout->shift >= SHIFT_MIN && layout->shift <= SHIFT_MAX && layout->lanes >= 8 &&
           layout->lanes <= LANES_MAX && layout->shards >= 1 && layout->shards <= SHARDS_MAX &&
           layout->first_segment < layout->table_block &&
           layout->table_block < layout->created_blocks &&
           layout->created_blocks <= layout->extension && layout->extension <= layout->blocks_max &&
           layout_bytes(layout, layout->blocks_max) <= FILE_MAX &&
           layout->blocks_max < BLOCKS_MAX &&
           layout->size_max <= MIN(layout_bytes(layout, layout->blocks_max), LARDER_SIZE_MAX) &&
           layout->kept_bytes >= HEADER_BYTES;
}

static bool region_sound(const struct layout *layout, const struct region *region,
                         const struct region_spec *spec)
{
    uint64_t start = HEADER_BYTES, end = layout_bytes(layout, layout->first_segment);

    if (spec->placement == PLACE_TABLE) {
        start = layout_bytes(layout, layout->table_block);
        end = layout_bytes(layout, layout->extension);
        if (region->offset != start ||
            start + (uint64_t)layout_groups(layout->created_blocks) * spec->per_group >
                layout_bytes(layout, layout->created_blocks))
            return false;
    }
    return region->offset >= start && region->offset <= end &&
           region->bytes <= end - region->offset &&
           (region->offset | region->bytes) % REGION_ALIGN == 0 &&
           !covers_mark(region->offset, region->bytes) &&
           (region->bytes >= least_bytes(layout, spec) || (spec->optional && !region->bytes));
}

static bool overlap(const struct region *one, const struct region *other)
{
    return MAX(one->offset, other->offset) <
           MIN(one->offset + one->bytes, other->offset + other->bytes);
}

enum larder_status layout_validate(const struct layout *layout, const region_specs specs)
{
    for (uint32_t id = 0; id < REGIONS_MAX; id++)
        if (layout->region[id].version != (specs[id] ? specs[id]->version : 0) ||
            layout->region[id].id != (specs[id] ? id : 0))
            return LARDER_INCOMPATIBLE;
    if (!geometry_sound(layout))
        return LARDER_CORRUPT;
    for (uint32_t id = 0; id < REGIONS_MAX; id++) {
        const struct region *region = &layout->region[id];

        if (specs[id] ? !region_sound(layout, region, specs[id]) : region->offset || region->bytes)
            return LARDER_CORRUPT;
        for (const struct region *earlier = layout->region; earlier < region; earlier++)
            if (overlap(earlier, region))
                return LARDER_CORRUPT;
    }
    return LARDER_OK;
}
