#include "arena/arena.h"

#include <sys/mman.h>

/*
 * The block count that the header claims, if the file is that long, or else the count at creation.
 * With no descriptor to check the length, the header is trusted.
 */
static uint32_t blocks_in_file(const struct arena *arena, uint64_t claimed)
{
    const struct layout *layout = &arena->layout;
    struct stat file;

    /* Blocks in the hole have no segment table entries until the file extends past the hole. */
    if (claimed <= layout->extension || claimed > layout->blocks_max || arena->private ||
        (liveness_fd(&arena->liveness, &file) >= 0 &&
         (uint64_t)file.st_size < layout_bytes(layout, claimed)))
        return layout->created_blocks;
    return (uint32_t)claimed;
}

/* Order: the acquire pairs with the resizer's release, which comes after the file has grown. */
static bool map_growth(struct arena *arena)
{
    uint64_t claimed = uatomic_load(&arena_header(arena)->blocks, CMM_ACQUIRE);

    return claimed <= arena_limit(arena) >> arena->layout.shift ||
           mapping_extend(&arena->mapping, &arena->layout, blocks_in_file(arena, claimed),
                          liveness_fd(&arena->liveness, NULL));
}

uint64_t arena_measure(struct arena *arena)
{
    if (!map_growth(arena))
        uatomic_set(&arena->truncated, true);
    return arena_limit(arena);
}

enum larder_status arena_refuse_truncated(const struct arena *arena)
{
    return fail(LARDER_NO_MEMORY,
                "the cache has grown to %s, and this process has no addresses left to map that; "
                "raise `ulimit -v`",
                SIZE_TEXT(arena_size(arena)));
}

enum larder_status arena_catch_up(struct arena *arena)
{
    return map_growth(arena) ? LARDER_OK : arena_refuse_truncated(arena);
}

enum larder_status arena_need_token(struct arena *arena)
{
    if (arena->read_only)
        return fail_read_only();
    if (!arena_token(arena))
        liveness_repair(&arena->liveness);
    if (arena_token(arena))
        return LARDER_OK;
    return fail(LARDER_SYSTEM,
                "this process was forked into a new PID namespace with no descriptor of the cache, "
                "so others could not tell whether it lives; leave the handle's descriptor open");
}

static void start(struct arena *arena, int fd, const char *path, const struct header *header)
{
    *arena = (struct arena){.layout = header->identity.layout};
    memcpy(arena->secret, header->identity.secret, sizeof arena->secret);
    liveness_start(&arena->liveness, fd, path);
}

static enum larder_status map(struct arena *arena, uint32_t blocks, int fd, bool writable)
{
    if (!mapping_start(&arena->mapping, &arena->layout, blocks, fd, writable))
        return fail_errno("cannot map the cache's %s: %m; raise `ulimit -v`",
                          SIZE_TEXT(layout_bytes(&arena->layout, blocks)));
    arena->header = (struct header *)arena->mapping.first;
    for (unsigned id = 0; id < REGIONS_MAX; id++)
        arena->region[id] = arena->mapping.first + arena->layout.region[id].offset;
    arena->read_only = !writable;
    return LARDER_OK;
}

enum larder_status arena_map(struct arena *arena, int fd, const char *path,
                             const struct header *header, bool writable)
{
    struct stat file;

    start(arena, fd, path, header);
    if (fstat(fd, &file) ||
        (uint64_t)file.st_size < layout_bytes(&arena->layout, arena->layout.created_blocks))
        return fail(LARDER_CORRUPT,
                    "%s is damaged: it has been cut short; remove the cache with `larder rm`, or "
                    "make it anew with `larder create --replace`",
                    path ? path : "the cache");
    return map(arena, blocks_in_file(arena, header->blocks), fd, writable);
}

enum larder_status arena_map_private(struct arena *arena, int fd, const char *path,
                                     const struct header *header)
{
    start(arena, fd, path, header);
    arena->private = true;
    liveness_join_privately(&arena->liveness, true);

    enum larder_status status = map(arena, arena->layout.created_blocks, -1, true);
    if (status == LARDER_OK)
        *arena->header = *header;
    return status;
}

void arena_unmap(struct arena *arena)
{
    mapping_end(&arena->mapping);
    if (arena->liveness.credentials)
        liveness_end(&arena->liveness);
    arena->liveness.credentials = NULL;
}

enum larder_status arena_outdate(struct arena *arena)
{
    if (mmap(arena->header, sizeof *arena->header, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED,
             arena->liveness.fd, 0) == MAP_FAILED)
        return fail_errno("cannot map the cache's header: %m");
    arena->header->gate = (uint32_t)(arena->header->gate + INT32_MAX);
    arena->outdated = true;
    return LARDER_OK;
}
