/* One process's mapping of one arena. */
#ifndef ARENA_ARENA_H
#define ARENA_ARENA_H

#include "arena/error.h"
#include "arena/hash.h"
#include "arena/header.h"
#include "arena/layout.h"
#include "arena/presence.h"

/* Nothing here is shared, so damage to the file cannot change what is checked against. */
struct arena {
    unsigned char *base;
    uint64_t limit; /* Every offset below this is known to be in the file. It only rises. */
    void *region[REGION_COUNT];
    struct layout layout;
    struct presence presence;
    unsigned char secret[SECRET_BYTES];
    bool read_only;
    bool outdated;                     /* It is of an earlier boot, and is shown as empty. */
    const struct shape *const *shapes; /* For the store, from the types. */
    struct arena *older;               /* What the handle had before it followed the name here. */
};

/* Maps a file with room to grow. Takes over fd, also on failure. */
enum larder_status arena_map(int fd, const char *path, const struct identity *identity,
                             bool read_only, struct arena **mapped);
void arena_unmap(struct arena *arena);

/* Raises the limit if the file has grown, and returns it. */
uint64_t arena_measure(struct arena *arena);

/* Makes every item of a read-only arena dead, for this process alone. */
enum larder_status arena_outdate(struct arena *arena);

static inline enum larder_status arena_writable(const struct arena *arena)
{
    if (arena->read_only)
        return fail(LARDER_READ_ONLY, "the handle is read-only; open the cache without read_only");
    return LARDER_OK;
}

static inline struct header *arena_header(const struct arena *arena)
{
    return (struct header *)arena->base;
}

/* May these bytes be touched? Neither number is near overflowing. */
static inline bool arena_holds(struct arena *arena, uint64_t offset, uint64_t size)
{
    return caa_likely(offset + size <= CMM_ACCESS_ONCE(arena->limit)) ||
           offset + size <= arena_measure(arena);
}

/* How many blocks there are, and so entries in the segment table. */
static inline uint32_t arena_blocks(struct arena *arena)
{
    uint64_t blocks = shared_acquire(&arena_header(arena)->blocks);

    if (blocks > arena->layout.blocks_max ||
        !arena_holds(arena, 0, layout_bytes(&arena->layout, blocks)))
        return arena->layout.created_blocks;
    return (uint32_t)blocks;
}

static inline uint64_t arena_size(const struct arena *arena)
{
    return shared_load(&arena_header(arena)->size);
}

static inline uint64_t arena_value_max(const struct arena *arena)
{
    uint64_t quarter = arena_size(arena) / 4;

    return quarter < LARDER_VALUE_MAX ? quarter : LARDER_VALUE_MAX;
}

static inline uint64_t arena_gate(const struct arena *arena)
{
    return shared_acquire(&arena_header(arena)->gate);
}

static inline uint32_t arena_epoch(const struct arena *arena)
{
    return (uint32_t)arena_gate(arena);
}

/*
 * Retiring zeroes the contents under whoever is still inside, so ask this after reading.
 *
 * Order: the flag is written before the pages go. The fence keeps our reads before this one.
 */
static inline bool arena_retired(const struct arena *arena)
{
    shared_read_fence();
    return arena_gate(arena) & GATE_RETIRED;
}

static inline uint64_t arena_token(const struct arena *arena)
{
    return arena->presence.own.token;
}

/* A seed would not do: known pairs of keys collide under one seed in 1,400. */
static ALWAYS_INLINE uint64_t arena_hash(const struct arena *arena, const void *key, size_t length)
{
    return XXH3_64bits_withSecret(key, length, arena->secret, sizeof arena->secret);
}

#endif
