/*
 * One process resizes at a time, and nobody waits for it. The ceiling in the header rises before
 * any new segment is used, and falls after the last surplus one is withdrawn. So at every moment
 * the arena has no more segments than its ceiling allows, and finishing a killed resize is just
 * providing the missing ones and freeing what is absent. That never evicts.
 */
#include "admin/resize/resize.h"

#include <sys/param.h>

#include "admin/resize/budget.h"
#include "admin/resize/shrink.h"
#include "arena/file.h"
#include "arena/memory.h"

/* A reader that has loaded a slot may touch its segment once more, which allocates a page. */
#define LATE_READERS (20 * MILLISECOND)
#define LATER_READERS (2 * SECOND)

#define SLICE_SEGMENTS 2

/* A value of a quarter of the cache must still fit. */
uint64_t resize_least(struct arena *arena)
{
    uint64_t quarter = layout_bytes(&arena->layout, arena->layout.created_blocks) / 4;

    return MIN(MAX(MAX(quarter, LARDER_SIZE_MIN), budget_overhead(arena, 1) / 5 * 8),
               arena_size(arena));
}

/* Checked at each use, since the program may have closed the descriptor and reused its number. */
static int fd_of(const struct arena *arena)
{
    return liveness_fd(&arena->liveness, NULL);
}

/* Which index table a block is a part of, or 0. */
static unsigned table_of(struct arena *arena, uint32_t block)
{
    for (unsigned number = 1; number < INDEX_TABLES; number++) {
        uint32_t first = table_first_block(arena, number);

        if (first && block >= first && block - first < table_blocks(arena, number))
            return number;
    }
    return 0;
}

static bool absent_segment(struct arena *arena, uint32_t block)
{
    return (block < arena->layout.table_block || block >= arena->layout.extension) &&
           !table_of(arena, block) && state_phase(segment_state(arena, block)) == PHASE_ABSENT;
}

static bool needless(struct arena *arena, uint32_t block, uint32_t extent)
{
    if (block >= arena->layout.table_block && block < arena->layout.extension)
        return block >= budget_table_end(arena, extent);
    if (table_of(arena, block)) {
        struct table_counts counts = tables_count(arena);

        /* A shrink that could be neither finished nor undone leaves keys in a closed table. */
        return table_of(arena, block) >= MAX(counts.prepared, counts.searched);
    }
    return absent_segment(arena, block);
}

/* Frees each run of blocks that holds nothing, and whatever a failed growth left at the end. */
static void release_needless(struct arena *arena)
{
    const struct layout *layout = &arena->layout;
    uint32_t extent = arena_blocks(arena);

    for (uint32_t block = layout->first_segment, start = block; block <= extent; block++) {
        if (block < extent && needless(arena, block, extent))
            continue;

        uint32_t end = block < extent ? block : layout->blocks_max;
        FAULT_POINT(resize_release);
        if (end > start)
            memory_release(fd_of(arena), layout_bytes(layout, start),
                           layout_bytes(layout, end - start));
        start = block + 1;
    }
}

static enum larder_status reserve(struct arena *arena, const char *path, uint32_t first,
                                  uint32_t blocks)
{
    FAULT_POINT(resize_reserve);
    return memory_reserve(fd_of(arena), path, layout_bytes(&arena->layout, first),
                          layout_bytes(&arena->layout, blocks));
}

/* The first block that growth would add. */
static uint32_t frontier(struct arena *arena)
{
    return MAX(arena_blocks(arena), arena->layout.extension);
}

/* Lengthens the file, and its segment table. Nothing refers to the new blocks yet. */
static enum larder_status reserve_extension(struct arena *arena, const char *path, uint32_t extent)
{
    uint32_t table = arena->layout.table_block, next = frontier(arena);

    if (extent <= next)
        return LARDER_OK;

    enum larder_status status =
        reserve(arena, path, table, budget_table_end(arena, extent) - table);
    return status == LARDER_OK ? reserve(arena, path, next, extent - next) : status;
}

/*
 * New tables go first, and then new segments. The segment table never gets shorter again, so call
 * this only after raising the ceiling that allows for it.
 */
static void extend(struct arena *arena, const struct budget *budget)
{
    uint32_t next = frontier(arena);

    if (budget->extent <= next)
        return;
    /* A table's place counts only once the file reaches past it. */
    for (unsigned number = 1; number < INDEX_TABLES; number++) {
        if (table_first_block(arena, number))
            continue;
        table_place(arena, number, number < budget->tables ? next : 0);
        next += table_blocks(arena, number);
    }
    shared_release(resize_extend, &arena_header(arena)->blocks, budget->extent);
}

/* Reserves the memory of the budget's tables, and of the first `missing` absent segments. */
static enum larder_status reserve_missing(struct arena *arena, const char *path,
                                          const struct budget *budget, uint32_t missing)
{
    enum larder_status status = reserve_extension(arena, path, budget->extent);
    uint32_t extent = arena_blocks(arena);

    for (unsigned number = 1; status == LARDER_OK && number < budget->tables; number++) {
        uint32_t first = table_first_block(arena, number);

        if (first)
            status = reserve(arena, path, first, table_blocks(arena, number));
        else if (budget->extent < frontier(arena) + table_blocks(arena, number))
            status = fail_damaged("its index has no place to grow into");
    }
    for (uint32_t block = arena->layout.first_segment;
         status == LARDER_OK && missing > 0 && block < extent; block++) {
        uint32_t start = block;

        for (; missing > 0 && block < extent && absent_segment(arena, block); block++)
            missing--;
        if (block > start)
            status = reserve(arena, path, start, block - start);
    }
    return status;
}

/*
 * Makes `size` the ceiling, and adds the tables and segments that it allows. The arena must not
 * have more than those already.
 */
static enum larder_status provide(struct arena *arena, const char *path, uint64_t size)
{
    unsigned tables = MAX(budget_tables(arena, size), tables_count(arena).searched);
    struct budget budget = budget_for(arena, size, tables);
    uint32_t present = log_recount(arena),
             missing = budget.segments - MIN(present, budget.segments);
    enum larder_status status = LARDER_OK;

    if (size > arena_size(arena))
        status = memory_check(fd_of(arena), path, size - arena_size(arena),
                              layout_bytes(&arena->layout, budget.extent));
    if (status == LARDER_OK)
        status = reserve_missing(arena, path, &budget, missing);
    if (status == LARDER_OK &&
        !mapping_extend(&arena->mapping, &arena->layout, budget.extent, fd_of(arena)))
        status =
            fail_errno("cannot map the %s of %s: %m; raise `ulimit -v`", SIZE_TEXT(size), path);
    if (status != LARDER_OK)
        return status;

    shared_release(resize_ceiling, &arena_header(arena)->size, size);
    extend(arena, &budget);
    tables_prepare(arena, tables);
    for (uint32_t block = arena->layout.first_segment, extent = arena_blocks(arena);
         missing > 0 && block < extent; block++) {
        if (absent_segment(arena, block)) {
            segment_provide(arena, block);
            missing--;
        }
    }
    log_recount(arena);
    return LARDER_OK;
}

/* Becomes the resizer, and tells whether the last one died in the middle of a resize. */
static enum larder_status take_over(struct arena *arena, const char *path, bool *unfinished)
{
    uint64_t *resizer = &arena_header(arena)->resizer, seen = shared_load(resizer);
    enum larder_status status = arena_need_token(arena);

    if (status != LARDER_OK)
        return status;
    if (fd_of(arena) < 0)
        return liveness_refuse_closed();
    if ((seen && liveness_alive(&arena->liveness, seen)) ||
        !shared_cas(resize_begin, resizer, seen, arena_token(arena)))
        return fail(LARDER_BUSY,
                    "another process is resizing %s; try again, or if it is stopped, resume or "
                    "kill it",
                    path);
    *unfinished = seen;
    return LARDER_OK;
}

/* The resizer must see every block: it would mistake those beyond its mapping for new ones. */
static enum larder_status begin(struct arena *arena, const char *path, bool *unfinished)
{
    enum larder_status status = take_over(arena, path, unfinished);

    if (status == LARDER_OK && (status = arena_catch_up(arena)) != LARDER_OK)
        uatomic_store(&arena_header(arena)->resizer, *unfinished, CMM_RELEASE);
    return status;
}

static void finish(struct arena *arena, uint64_t repunch_at)
{
    struct header *header = arena_header(arena);

    /* The cache may have been removed before we reserved its memory. */
    if (arena_retired(arena))
        file_retire(fd_of(arena));
    shared_store(resize_repunch, &header->repunch_at, repunch_at);
    shared_release(resize_end, &header->resizer, 0);
}

static enum larder_status resize_check(struct arena *arena, const char *path, uint64_t size)
{
    if (size >= resize_least(arena) && size <= arena->layout.size_max)
        return LARDER_OK;
    return fail(LARDER_INVALID,
                "%s can be resized from %s to %s, and %s is outside that range; declare that size "
                "in the application and run `larder apply` while it is stopped, or make the cache "
                "anew, empty, with `larder create --replace`",
                path, SIZE_TEXT(resize_least(arena)), SIZE_TEXT(arena->layout.size_max),
                SIZE_TEXT(size));
}

enum larder_status resize(struct arena *arena, const char *path, uint64_t size)
{
    enum larder_status status = arena_writable(arena);

    if (status == LARDER_OK)
        status = resize_check(arena, path, size);
    if (status == LARDER_OK)
        status = begin(arena, path, &(bool){false});
    if (status != LARDER_OK)
        return status;

    bool shrinks = size < arena_size(arena);
    if (shrinks)
        status = shrink(arena, size);
    if (status == LARDER_OK)
        status = provide(arena, path, size);
    else
        provide(arena, path, arena_size(arena));
    if (shrinks && status == LARDER_OK)
        clock_sleep(LATE_READERS);
    release_needless(arena);
    finish(arena,
           shrinks ? clock_now() + LATER_READERS : shared_load(&arena_header(arena)->repunch_at));
    return status;
}

/* Frees the prepared tables beyond `keep`. Returns false if a writer has opened one meanwhile. */
static bool unprepare_tables(struct arena *arena, unsigned keep)
{
    if (tables_count(arena).prepared <= keep)
        return true;
    tables_close(arena, keep);
    if (tables_count(arena).searched > keep)
        return false;
    release_needless(arena);
    return true;
}

static enum larder_status lower_by_a_slice(struct arena *arena, uint64_t size, uint64_t next)
{
    unsigned wanted = budget_tables(arena, next);
    unsigned tables = MAX(wanted, tables_count(arena).searched);

    /* Dropping a table in use takes a walk of it, which is too slow for a slice. */
    if ((tables > wanted && budget_overhead(arena, tables) > next / 2) ||
        !shrink_may_fit(arena, size, MAX(budget_tables(arena, size), tables_count(arena).searched)))
        return LARDER_FULL;
    if (!unprepare_tables(arena, tables))
        return LARDER_BUSY;

    enum larder_status status = shrink_log(arena, budget_for(arena, next, tables).segments, true);
    if (status == LARDER_OK)
        shared_release(resize_ceiling, &arena_header(arena)->size, next);
    return status;
}

enum larder_status resize_slice(struct arena *arena, const char *path, uint64_t size)
{
    bool unfinished;
    enum larder_status status = begin(arena, path, &unfinished);

    if (status != LARDER_OK)
        return status;

    uint64_t now = arena_size(arena), slice = SLICE_SEGMENTS * segment_bytes(arena);
    uint64_t next = now > size + slice ? now - slice : size;
    if (unfinished)
        provide(arena, path, now);

    uint32_t segments = log_segments(arena);
    struct table_counts tables = tables_count(arena);
    status = now > size ? lower_by_a_slice(arena, size, next) : LARDER_OK;
    if (status != LARDER_OK &&
        (log_segments(arena) != segments || tables_count(arena).prepared != tables.prepared))
        provide(arena, path, now);
    finish(arena, arena_size(arena) != now || unfinished
                      ? clock_now() + LATER_READERS
                      : shared_load(&arena_header(arena)->repunch_at));
    return status == LARDER_OK && arena_size(arena) != size ? AGAIN : status;
}

void resize_tend(struct arena *arena)
{
    struct header *header = arena_header(arena);
    bool unfinished = shared_load(&header->resizer);
    uint64_t size = arena_size(arena);

    if ((!unfinished && !clock_passed(shared_load(&header->repunch_at))) ||
        size > arena->layout.size_max || arena->read_only ||
        begin(arena, "the cache", &unfinished) != LARDER_OK)
        return;
    if (unfinished)
        provide(arena, "the cache", arena_size(arena));
    release_needless(arena);
    finish(arena, unfinished ? clock_now() + LATER_READERS : 0);
}
