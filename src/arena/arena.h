/* One process's view of one arena. */
#ifndef ARENA_ARENA_H
#define ARENA_ARENA_H

#include "arena/header.h"
#include "arena/liveness.h"
#include "arena/mapping.h"
#include "base/error.h"
#include "base/hash.h"

/* This process's descriptor of the disk tier's file, which disk/file.c keeps. Starts zeroed. */
struct tier_handle {
    uint64_t state;
    uint64_t id;
    int fd;
    dev_t device;
    ino_t inode;
    uid_t owner; /* The arena's, if knows_owner is set. */
    bool knows_owner;
};

/* Nothing here is shared, so damage to the file cannot change what is checked against. */
struct arena {
    struct header *header;
    void *region[REGIONS_MAX];
    struct mapping mapping;
    struct layout layout;
    struct liveness liveness;
    unsigned char secret[SECRET_BYTES];
    bool read_only;
    bool private;  /* It is private memory, not a file. */
    bool outdated; /* It was made before the last reboot, and is shown as empty. */

    /*
     * The file has grown beyond what this process could map. A failed lookup then proves nothing,
     * so no call may insert a key, free a segment or report a miss.
     */
    bool truncated;

    const struct shape *const *shapes; /* By type: callbacks from the store up to types/. */

    /*
     * Raised by a write that may have left too little spilled ahead of the cleaner, mostly by one
     * for each segment that it fills. The public call then spills, once it holds no lane.
     */
    uint32_t spill_due;
    bool never_spills;
    struct tier_handle tier;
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

/*
 * Maps whatever the file has grown by, and returns the new limit. On failure it sets `truncated`,
 * and returns the old limit.
 */
uint64_t arena_measure(struct arena *arena);

/* As arena_measure(), between calls. A failure is returned, and does not set `truncated`. */
enum larder_status arena_catch_up(struct arena *arena);

/* Makes a read-only arena look empty to this process, by changing the epoch in a private copy. */
enum larder_status arena_outdate(struct arena *arena);

/* Makes sure that this process has a token. A child forked without the handlers has none. */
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

/* Is this range mapped, or can it be mapped now? offset + size must not overflow. */
static inline bool arena_holds(struct arena *arena, uint64_t offset, uint64_t size)
{
    return caa_likely(offset + size <= arena_limit(arena)) || offset + size <= arena_measure(arena);
}

/* The address of an offset that has been checked. It stays valid until the public call ends. */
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
 * Retiring zeroes the contents even while calls are reading them, so check this after reading.
 *
 * Order: the flag is written before the pages are freed. The fence orders our earlier reads before
 * this load of the gate.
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

/* Keyed by a full secret. A seed is too weak: known key pairs collide under 1 seed in 1,400. */
static ALWAYS_INLINE uint64_t arena_hash(const struct arena *arena, const void *key, size_t length)
{
    return hash_keyed(key, length, arena->secret, sizeof arena->secret);
}

#endif
