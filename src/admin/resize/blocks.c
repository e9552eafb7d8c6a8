#include "admin/resize/blocks.h"

#include "arena/memory.h"
#include "log/pool.h"

/* Checked at each use, since the program may have closed the descriptor and reused its number. */
static int fd_of(const struct arena *arena)
{
    return liveness_fd(&arena->liveness, NULL);
}

bool block_is_vacant(struct arena *arena, uint32_t block)
{
    return (block < arena->layout.table_block || block >= arena->layout.extension) &&
           (block >= log_end(arena) || state_phase(segment_state(arena, block)) == PHASE_ABSENT);
}

enum larder_status blocks_reserve(struct arena *arena, const char *path, uint32_t first,
                                  uint32_t end)
{
    FAULT_POINT(resize_reserve);
    return memory_reserve(fd_of(arena), path, layout_bytes(&arena->layout, first),
                          layout_bytes(&arena->layout, end - first));
}

void blocks_release(struct arena *arena, uint32_t first, uint32_t end)
{
    FAULT_POINT(resize_release);
    if (end > first)
        memory_release(fd_of(arena), layout_bytes(&arena->layout, first),
                       layout_bytes(&arena->layout, end - first));
}

void blocks_release_needless(struct arena *arena)
{
    const struct layout *layout = &arena->layout;
    uint32_t end = MAX(log_end(arena), layout->first_segment);

    for (uint32_t block = layout->first_segment, start = block; block <= end; block++) {
        if (block < end && block_is_vacant(arena, block))
            continue;
        if (block > start)
            blocks_release(arena, start, block);
        start = block + 1;
    }
    blocks_release(arena, end, layout->table_block);
    blocks_release(arena, budget_table_end(arena, end), layout->extension);
    blocks_release(arena, MAX(end, layout->extension), layout->blocks_max);
}

static uint32_t blocks_to_map(const struct arena *arena, uint32_t end)
{
    return MAX(end, arena->layout.created_blocks);
}

/* log_end() is the lesser of the two words, so a death between the stores does no harm. */
void blocks_end_at(struct arena *arena, uint32_t end)
{
    shared_release(resize_extend, &arena_header(arena)->blocks, blocks_to_map(arena, end));
    shared_release(resize_end_pool, &log_control(arena)->end, end);
}

/* Reserves the memory of the budget's segment table, and of the first `missing` vacant blocks. */
static enum larder_status reserve_missing(struct arena *arena, const char *path,
                                          struct budget budget, uint32_t missing)
{
    enum larder_status status = LARDER_OK;

    if (budget.end > log_end(arena))
        status = blocks_reserve(arena, path, arena->layout.table_block,
                                budget_table_end(arena, budget.end));
    for (uint32_t block = arena->layout.first_segment;
         status == LARDER_OK && missing > 0 && block < budget.end; block++) {
        uint32_t start = block;

        for (; missing > 0 && block < budget.end && block_is_vacant(arena, block); block++)
            missing--;
        if (block > start)
            status = blocks_reserve(arena, path, start, block);
    }
    return status;
}

enum larder_status blocks_provide(struct arena *arena, const char *path, uint64_t size)
{
    struct budget budget = budget_for(arena, size, log_end(arena));
    uint32_t missing = (uint32_t)less(budget.segments, pool_recount(arena));
    uint32_t blocks = blocks_to_map(arena, budget.end);
    enum larder_status status = LARDER_OK;

    if (size > arena_size(arena))
        status = memory_check(fd_of(arena), path, size - arena_size(arena),
                              layout_bytes(&arena->layout, blocks));
    if (status == LARDER_OK)
        status = reserve_missing(arena, path, budget, missing);
    if (status == LARDER_OK &&
        !mapping_extend(&arena->mapping, &arena->layout, blocks, fd_of(arena)))
        status =
            fail_errno("cannot map the %s of %s: %m; raise `ulimit -v`", SIZE_TEXT(size), path);
    if (status != LARDER_OK)
        return status;

    shared_release(resize_ceiling, &arena_header(arena)->size, size);
    blocks_end_at(arena, budget.end);
    for (uint32_t block = arena->layout.first_segment; missing > 0 && block < budget.end; block++) {
        if (block_is_vacant(arena, block)) {
            pool_provide(arena, block);
            missing--;
        }
    }
    pool_recount(arena);
    return LARDER_OK;
}
