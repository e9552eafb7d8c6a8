/*
 * Where a hash's bucket is. A table is a row of pages, and each page is a segment of the pool. The
 * top 48 bits of a hash give its page and its home bucket, so every table is in hash order.
 *
 * To change its size, the index migrates to a table of the next generation, one page at a time.
 * One word, the shape, says how far it is:
 *
 *   63          32 31                            0
 *   | generation | 0, or the frontier f plus one |
 *
 *   old  [ gone ][ gone ][ f: draining ][ live ][ live ]
 *   new  [ live ][ live ][ live ][ live ][ not there yet ]
 *
 * A key after f is in the old table, and one before it in the new. At f, look in the old page and
 * then in the new one, and insert into the new one.
 *
 * A page that is gone may be reused at once. So whatever is read from a page counts only if the
 * shape is still the same afterwards, and a page is written only under a pin.
 */
#ifndef INDEX_PAGES_H
#define INDEX_PAGES_H

#include "index/bucket.h"
#include "log/table.h"

enum { REGION_INDEX_CONTROL = 3 };
extern const struct region_spec index_control_region;

/*
 * Odd and even generations take turns in `pages` and in the directory (struct group). Each of those
 * words is stamped with its generation, so that a stopped writer's swap fails:
 *
 *   63          32 31                          0
 *   | generation | a page count, or a segment |
 */
struct index_control {
    uint64_t shape;
    uint64_t pages[2];
    alignas(2 * CACHE_LINE) uint64_t used; /* About how many slots. It may dip below 0. */
    uint64_t ticket;                       /* Shares out the buckets of the draining page. */
    uint64_t planned_at;                   /* The log's sequence when the last migration began. */
};

#define HASH_PREFIX (~UINT64_C(0xffff))

static inline struct index_control *index_control(const struct arena *arena)
{
    return arena->region[REGION_INDEX_CONTROL];
}

static inline uint64_t stamped(uint32_t generation, uint32_t number)
{
    return (uint64_t)generation << 32 | number;
}

static inline uint32_t generation_of(uint64_t word)
{
    return (uint32_t)(word >> 32);
}

/* Order: pairs with the swap in migration_advance(), so the pages of this shape are there. */
static ALWAYS_INLINE uint64_t index_shape(const struct arena *arena)
{
    return shared_acquire(&index_control(arena)->shape);
}

/* Order: the fence keeps the reads of a page before this load. */
static ALWAYS_INLINE bool shape_holds(const struct arena *arena, uint64_t shape)
{
    shared_read_fence();
    return index_shape(arena) == shape;
}

static ALWAYS_INLINE uint32_t table_pages(const struct arena *arena, uint32_t generation)
{
    return (uint32_t)shared_load(&index_control(arena)->pages[generation % 2]);
}

static inline uint32_t page_buckets(const struct arena *arena)
{
    return (uint32_t)(segment_bytes(arena) / sizeof(struct bucket));
}

/* The caller has checked the page's number against the blocks that are mapped. */
static ALWAYS_INLINE uint64_t *directory_entry(const struct arena *arena, uint32_t generation,
                                               uint32_t page)
{
    return &group_of(arena, page)->directory[generation % 2][page % GROUP_BLOCKS];
}

/* A hash's position in a table: the high half is its page, and the low half a fraction of that. */
static ALWAYS_INLINE unsigned __int128 hash_position(uint64_t hash, uint32_t pages)
{
    return (unsigned __int128)(hash & HASH_PREFIX) * pages;
}

/* A bucket of a page. */
struct spot {
    struct bucket *page;
    uint32_t segment, at;
};

/* Finds a page's first bucket. Returns false if this process has not mapped it, or on damage. */
static ALWAYS_INLINE bool page_mapped(const struct arena *arena, uint32_t generation, uint32_t page,
                                      struct spot *spot)
{
    uint64_t blocks = arena_limit(arena) >> arena->layout.shift;

    if (caa_unlikely(page >= blocks))
        return false;
    spot->segment = (uint32_t)shared_load(directory_entry(arena, generation, page));
    spot->page = (struct bucket *)arena_at(arena, layout_bytes(&arena->layout, spot->segment));
    spot->at = 0;
    return spot->segment < blocks && spot->segment >= arena->layout.first_segment;
}

/* As page_mapped(), but maps what the file has grown by. */
bool page_find(struct arena *arena, uint32_t generation, uint32_t page, struct spot *spot);

/* Finds a hash's home bucket in one table. Returns false as page_mapped() does. */
static ALWAYS_INLINE bool home_mapped(const struct arena *arena, uint32_t generation, uint64_t hash,
                                      struct spot *spot)
{
    unsigned __int128 position = hash_position(hash, table_pages(arena, generation));

    if (!page_mapped(arena, generation, (uint32_t)(position >> 64), spot))
        return false;
    spot->at = (uint32_t)((uint64_t)position >> (70 - arena->layout.shift));
    return true;
}

bool home_find_slowly(struct arena *arena, uint32_t generation, uint64_t hash, struct spot *spot);

static ALWAYS_INLINE bool home_find(struct arena *arena, uint32_t generation, uint64_t hash,
                                    struct spot *spot)
{
    return caa_likely(home_mapped(arena, generation, hash, spot)) ||
           home_find_slowly(arena, generation, hash, spot);
}

/* The tables that may have a hash: that of `first`, and if draining, the next one too. */
struct route {
    uint32_t first;
    bool draining;
};

static ALWAYS_INLINE struct route route_of(const struct arena *arena, uint64_t shape, uint64_t hash)
{
    uint32_t generation = generation_of(shape);

    if (caa_likely(!(uint32_t)shape))
        return (struct route){generation, false};

    uint32_t page = (uint32_t)(hash_position(hash, table_pages(arena, generation)) >> 64);
    return (struct route){generation + (page + 1 < (uint32_t)shape), page + 1 == (uint32_t)shape};
}

/* The first bucket that a lookup of this hash would read now, for prefetching. Never NULL. */
static ALWAYS_INLINE const struct bucket *index_home(const struct arena *arena, uint64_t hash)
{
    struct spot spot;

    return home_mapped(arena, route_of(arena, index_shape(arena), hash).first, hash, &spot)
               ? &spot.page[spot.at]
               : (const struct bucket *)arena_header(arena);
}

/* The last hash that has the same home bucket as this one in every table of its route. */
uint64_t route_last_hash(const struct arena *arena, uint64_t shape, uint64_t hash);

#endif
