#include "index/pages.h"

const struct region_spec index_control_region = {2, PLACE_KEPT,
                                                 .fixed = sizeof(struct index_control)};

_Static_assert(sizeof(struct bucket) == CACHE_LINE, "a bucket is a cache line");

bool page_find(struct arena *arena, uint32_t generation, uint32_t page, struct spot *spot)
{
    if (page_mapped(arena, generation, page, spot))
        return true;
    arena_measure(arena);
    return page_mapped(arena, generation, page, spot);
}

bool home_find_slowly(struct arena *arena, uint32_t generation, uint64_t hash, struct spot *spot)
{
    arena_measure(arena);
    return home_mapped(arena, generation, hash, spot);
}

/* The last hash in the same one of `parts` equal parts. */
static uint64_t last_in_part(uint64_t hash, uint64_t parts)
{
    uint64_t passed = (hash & HASH_PREFIX) * parts;

    return parts ? ((hash & HASH_PREFIX) + ~passed / parts) | ~HASH_PREFIX : UINT64_MAX;
}

uint64_t route_last_hash(const struct arena *arena, uint64_t shape, uint64_t hash)
{
    struct route route = route_of(arena, shape, hash);
    uint64_t last = UINT64_MAX;

    /* A bucket of the new table may reach across the frontier. */
    if (route.first != generation_of(shape))
        last = last_in_part(hash, table_pages(arena, generation_of(shape)));
    for (unsigned table = 0; table <= route.draining; table++)
        last = MIN(last, last_in_part(hash, (uint64_t)table_pages(arena, route.first + table) *
                                                page_buckets(arena)));
    return last;
}
