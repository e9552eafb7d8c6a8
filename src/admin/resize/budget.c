#include "admin/resize/budget.h"

#include <sys/param.h>

#include "index/tables.h"
#include "log/segment.h"

/*
 * The size at which a table is added. Each doubles the index, and comes once the arena is 1.5 times
 * the size that the index was made for.
 */
static uint64_t table_threshold(const struct arena *arena, unsigned number)
{
    return layout_bytes(&arena->layout, arena->layout.created_blocks) * 3 / 4 << number;
}

unsigned budget_tables(const struct arena *arena, uint64_t size)
{
    unsigned tables = 1;

    while (tables < INDEX_TABLES && size >= table_threshold(arena, tables))
        tables++;
    return tables;
}

uint32_t budget_table_end(const struct arena *arena, uint32_t extent)
{
    const struct layout *layout = &arena->layout;

    return layout->table_block + layout_blocks(layout, extent * sizeof(struct segment));
}

static uint32_t overhead_blocks(const struct arena *arena, unsigned tables, uint32_t extent)
{
    const struct layout *layout = &arena->layout;
    uint32_t blocks = layout->first_segment + budget_table_end(arena, extent) - layout->table_block;

    for (unsigned number = 1; number < tables; number++)
        blocks += table_blocks(arena, number);
    return blocks;
}

uint64_t budget_overhead(struct arena *arena, unsigned tables)
{
    return layout_bytes(&arena->layout, overhead_blocks(arena, tables, arena_blocks(arena)));
}

/* The extent at which the file has places for this many tables and segments. */
static uint32_t extent_for(struct arena *arena, unsigned tables, uint32_t segments)
{
    const struct layout *layout = &arena->layout;
    uint32_t now = arena_blocks(arena), late = MAX(now, layout->extension) - layout->extension;
    uint32_t places = layout->table_block - layout->first_segment + late, more = 0;

    for (unsigned number = 1; number < INDEX_TABLES; number++) {
        if (table_first_block(arena, number))
            places -= MIN(table_blocks(arena, number), places);
        else if (number < tables)
            more += table_blocks(arena, number);
    }
    more += segments - MIN(places, segments);
    return more ? MIN(layout->extension + late + more, layout->blocks_max) : now;
}

static uint32_t segments_within(struct arena *arena, uint64_t size, unsigned tables)
{
    uint32_t blocks = (uint32_t)(header_file_bytes(size) >> arena->layout.shift);
    uint32_t most = blocks - MIN(overhead_blocks(arena, tables, arena_blocks(arena)), blocks);

    /* More segments may take a longer segment table. */
    return blocks - MIN(overhead_blocks(arena, tables, extent_for(arena, tables, most)), blocks);
}

struct budget budget_for(struct arena *arena, uint64_t size, unsigned tables)
{
    uint32_t segments = segments_within(arena, size, tables);

    /* Hold back what the next table will take, or growing to it would evict. */
    if (tables < INDEX_TABLES && table_threshold(arena, tables) <= arena->layout.size_max)
        segments =
            MIN(segments, segments_within(arena, table_threshold(arena, tables), tables + 1));
    return (struct budget){tables, segments, extent_for(arena, tables, segments)};
}
