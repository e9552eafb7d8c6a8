#include "arena/arena.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "arena/memory.h"

static size_t mapped_bytes(const struct arena *arena)
{
    return layout_bytes(&arena->layout, arena->layout.blocks_max);
}

uint64_t arena_measure(struct arena *arena)
{
    const struct layout *layout = &arena->layout;
    uint64_t limit = CMM_LOAD_SHARED(arena->limit);
    struct stat file;

    if (!presence_stat(&arena->presence, &file))
        return limit;

    /* Blocks in the hole have no entries in the segment table unless the file passes it. */
    uint64_t blocks = MIN((uint64_t)file.st_size >> layout->shift, layout->blocks_max);
    if (blocks < layout->extension)
        blocks = MIN(blocks, layout->created_blocks);
    while (limit < layout_bytes(layout, blocks))
        limit = uatomic_cmpxchg(&arena->limit, limit, layout_bytes(layout, blocks));
    return limit;
}

static enum larder_status map(struct arena *arena, const char *path)
{
    const struct layout *layout = &arena->layout;

    if (arena_measure(arena) < layout_bytes(layout, layout->created_blocks))
        return fail(LARDER_CORRUPT,
                    "%s is damaged: it has been cut short; remove the cache with `larder rm`, or "
                    "make it anew with `larder create --replace`",
                    path);

    arena->base = memory_map(arena->presence.fd, mapped_bytes(arena),
                             PROT_READ | (arena->read_only ? 0 : PROT_WRITE));
    if (!arena->base)
        return fail_errno("cannot map %s with room to grow, %s of addresses: %m; raise `ulimit -v`",
                          path, SIZE_TEXT(mapped_bytes(arena)));
    for (enum region region = 0; region < REGION_COUNT; region++)
        arena->region[region] = arena->base + layout->offset[region];
    return LARDER_OK;
}

enum larder_status arena_map(int fd, const char *path, const struct identity *identity,
                             bool read_only, struct arena **mapped)
{
    struct arena *arena = calloc(1, sizeof *arena);

    if (!arena) {
        presence_close_file(fd);
        return fail(LARDER_NO_MEMORY, "cannot open %s: the heap is exhausted", path);
    }
    layout_plan(&arena->layout, identity->created_size, identity->events_size);
    memcpy(arena->secret, identity->secret, sizeof arena->secret);
    arena->read_only = read_only;

    enum larder_status status = presence_start(&arena->presence, fd, !read_only);
    if (status == LARDER_OK)
        status = map(arena, path);
    if (status == LARDER_OK)
        *mapped = arena;
    else
        arena_unmap(arena);
    return status;
}

void arena_unmap(struct arena *arena)
{
    if (arena->base)
        munmap(arena->base, mapped_bytes(arena));
    presence_end(&arena->presence);
    free(arena);
}

enum larder_status arena_outdate(struct arena *arena)
{
    if (mmap(arena->base, sizeof(struct header), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED,
             arena->presence.fd, 0) == MAP_FAILED)
        return fail_errno("cannot map the cache's header: %m");
    arena_header(arena)->gate = (uint32_t)(arena_header(arena)->gate + INT32_MAX);
    arena->outdated = true;
    return LARDER_OK;
}
