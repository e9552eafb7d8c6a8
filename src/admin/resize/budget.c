#include "admin/resize/budget.h"

#include "log/table.h"

uint32_t budget_table_end(const struct arena *arena, uint32_t end)
{
    const struct layout *layout = &arena->layout;

    return layout->table_block + layout_blocks(layout, layout_groups(end) * sizeof(struct group));
}

uint64_t budget_bytes(const struct arena *arena, struct budget budget)
{
    const struct layout *layout = &arena->layout;
    uint32_t table = budget_table_end(arena, budget.end) - layout->table_block;

    return layout_bytes(layout, (uint64_t)layout->first_segment + table + budget.segments);
}

/* Segments that do not fit before the segment table go after the hole. */
static struct budget budget_of(const struct layout *layout, uint32_t segments, uint32_t end)
{
    uint32_t needed = layout->first_segment + segments;

    if (needed > layout->table_block)
        needed += layout->extension - layout->table_block;
    return (struct budget){segments, MAX(needed, end)};
}

/* More segments may take a longer segment table, so this searches for the most that fit. */
struct budget budget_for(const struct arena *arena, uint64_t size, uint32_t end)
{
    const struct layout *layout = &arena->layout;
    uint32_t segments = 0;

    for (uint32_t more = UINT32_C(1) << 22; more > 0; more /= 2) {
        struct budget budget = budget_of(layout, segments + more, end);

        if (budget.end <= layout->blocks_max &&
            budget_bytes(arena, budget) <= header_file_bytes(size))
            segments += more;
    }
    return budget_of(layout, segments, end);
}
