#include "index/tables.h"

#include <sys/param.h>

const struct region_spec index_region = {1, PLACE_INDEX, .share = 9};
const struct region_spec index_control_region = {1, PLACE_KEPT,
                                                 .fixed = sizeof(struct index_control)};

_Static_assert(sizeof(struct bucket) == CACHE_LINE, "a bucket is a cache line");

uint32_t table_blocks(const struct arena *arena, unsigned number)
{
    return layout_blocks(&arena->layout, arena->layout.buckets[number] * sizeof(struct bucket));
}

uint32_t table_first_block(struct arena *arena, unsigned number)
{
    uint64_t first = shared_acquire(&index_control(arena)->first_block[number]);

    if (first < arena->layout.extension || first > arena->layout.blocks_max ||
        first + table_blocks(arena, number) > arena_blocks(arena))
        return 0;
    return (uint32_t)first;
}

struct table table_at(struct arena *arena, unsigned number)
{
    uint32_t first = number ? table_first_block(arena, number) : 0;

    if (!first)
        return table_first(arena);
    return (struct table){(struct bucket *)arena_at(arena, layout_bytes(&arena->layout, first)),
                          arena->layout.buckets[number]};
}

void table_place(struct arena *arena, unsigned number, uint32_t first_block)
{
    shared_release(table_place, &index_control(arena)->first_block[number], first_block);
}

/* Applies an edit to the counts in one step. Returns false if the edit declines. */
static bool recount(struct arena *arena, bool (*edit)(struct table_counts *, unsigned), unsigned n)
{
    uint64_t *word = &index_control(arena)->counts;

    for (;;) {
        uint64_t seen = shared_load(word);
        struct table_counts counts = tables_unpack(seen);

        if (!edit(&counts, n))
            return false;
        uint64_t packed = counts.searched | counts.open << 8 | counts.prepared << 16;
        if (shared_cas(tables_recount, word, seen, packed - 0x010101))
            return true;
    }
}

static bool widen(struct table_counts *counts, unsigned by)
{
    counts->open += by;
    counts->searched = MAX(counts->searched, counts->open);
    return counts->open <= counts->prepared;
}

static bool prepare(struct table_counts *counts, unsigned count)
{
    counts->open = counts->searched;
    counts->prepared = MAX(count, counts->searched);
    return true;
}

static bool close_after(struct table_counts *counts, unsigned count)
{
    counts->open = MIN(count, counts->open);
    counts->prepared = MIN(count, counts->prepared);
    return true;
}

static bool forget(struct table_counts *counts, unsigned unused)
{
    (void)unused;
    counts->searched = counts->open;
    return true;
}

bool tables_widen(struct arena *arena)
{
    return recount(arena, widen, 1);
}

void tables_prepare(struct arena *arena, unsigned count)
{
    recount(arena, prepare, count);
}

void tables_close(struct arena *arena, unsigned count)
{
    recount(arena, close_after, count);
}

void tables_forget(struct arena *arena)
{
    recount(arena, forget, 0);
}
