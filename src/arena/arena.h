/* One process's view of one arena. */
#ifndef ARENA_ARENA_H
#define ARENA_ARENA_H

#include "arena/header.h"
#include "arena/liveness.h"
#include "arena/mapping.h"
#include "base/error.h"
#include "base/hash.h"

/* Nothing here is shared, so damage to the file cannot change what is checked against. */
struct arena {
    struct header *header;
    void *region[REGIONS_MAX];
    struct mapping mapping;
    struct layout layout;
    struct liveness liveness;
    unsigned char secret[SECRET_BYTES];
    bool read_only;
    bool private;  /* It is this process's own memory, and no file. */
    bool outdated; /* It is of an earlier boot, and is shown as empty. */

    /*
     * The file has grown beyond what this process could map. Not to find something then proves
     * nothing, so no call may insert a key, free a segment or report a miss.
     */
    bool truncated;

    const struct shape *const *shapes; /* For the store, from the types. */
};

/*
 * Maps a file whose header has been accepted. Takes over fd, and takes no lock: a writer goes on to
 * liveness_join(). Call arena_unmap() whatever the status. The path is NULL if the file has none.
 */
enum larder_status arena_map(struct arena *arena, int fd, const char *path,
                             const struct header *header, bool writable);

/* Makes a writable arena in private memory, and gives it this header. It takes over fd, or -1. */
enum larder_status arena_map_private(struct arena *arena, int fd, const char *path,
                                     const struct header *header);

/* Does nothing to an arena that is all zeros. */
void arena_unmap(struct arena *arena);

/* Maps what the file has gained. Returns the limit, which stays as it was if that fails. */
uint64_t arena_measure(struct arena *arena);

/* The same between calls, when a failure misleads no one. */
enum larder_status arena_catch_up(struct arena *arena);

/* Makes every item of a read-only arena dead, for this process alone. */
enum larder_status arena_outdate(struct arena *arena);

/* Makes sure that this process has a token, as a child forked without handlers has not. */
enum larder_status arena_need_token(struct arena *arena);

/* The error of a call that could not see all of the arena. */
enum larder_status arena_refuse_truncated(const struct arena *arena);

#define fail_read_only()                                                                           \
    fail(LARDER_READ_ONLY, "the handle is read-only; open the cache without read_only")

static inline enum larder_status arena_writable(const struct arena *arena)
{
    return arena->read_only ? fail_read_only() : LARDER_OK;
}

static inline struct header *arena_header(const struct arena *arena)
{
    return arena->header;
}

static inline uint64_t region_bytes(const struct arena *arena, unsigned id)
{
    return arena->layout.region[id].bytes;
}

static inline bool arena_truncated(const struct arena *arena)
{
    return caa_unlikely(CMM_ACCESS_ONCE(arena->truncated));
}

/* Every offset below this may be given to arena_at(). */
static inline uint64_t arena_limit(const struct arena *arena)
{
    return uatomic_load(&arena->mapping.limit, CMM_ACQUIRE);
}

/* May these bytes be touched? Neither number is near overflowing. */
static inline bool arena_holds(struct arena *arena, uint64_t offset, uint64_t size)
{
    return caa_likely(offset + size <= arena_limit(arena)) || offset + size <= arena_measure(arena);
}

/* The address of an offset, once that has been checked. It is good until the call ends. */
static inline unsigned char *arena_at(const struct arena *arena, uint64_t offset)
{
    return CMM_ACCESS_ONCE(arena->mapping.base) + offset;
}

/* How many blocks there are, and so entries in the segment table. */
static inline uint32_t arena_blocks(struct arena *arena)
{
    uint64_t blocks = shared_acquire(&arena_header(arena)->blocks);

    if (blocks > arena->layout.blocks_max ||
        !arena_holds(arena, 0, layout_bytes(&arena->layout, blocks)))
        return (uint32_t)(arena_limit(arena) >> arena->layout.shift);
    return (uint32_t)blocks;
}

static inline uint64_t arena_size(const struct arena *arena)
{
    return shared_load(&arena_header(arena)->size);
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

/* This process's token, or 0 if it may not write. */
static inline uint64_t arena_token(const struct arena *arena)
{
    return CMM_ACCESS_ONCE(arena->liveness.credentials->token);
}

/* A seed would not do: known pairs of keys collide under one seed in 1,400. */
static ALWAYS_INLINE uint64_t arena_hash(const struct arena *arena, const void *key, size_t length)
{
    return XXH3_64bits_withSecret(key, length, arena->secret, sizeof arena->secret);
}

#endif
