/*
 * One process resizes at a time, and nobody waits for it. The ceiling in the header rises before
 * any new segment is used, and falls after the last surplus one is withdrawn. So at every moment
 * the arena has no more segments than its ceiling allows, and finishing a killed resize is just
 * providing the missing ones and freeing what is absent. That never evicts.
 */
#include "admin/resize/resize.h"

#include "admin/resize/blocks.h"
#include "admin/resize/shrink.h"
#include "arena/file.h"
#include "base/clock.h"
#include "log/table.h"

/* A reader that has loaded a slot may touch its segment once more, which allocates a page. */
#define LATE_READERS (20 * MILLISECOND)
#define LATER_READERS (2 * SECOND)

#define SEGMENTS_MIN 20

/* The regions do not shrink, and a value of a quarter of the cache must still fit beside them. */
uint64_t resize_least(struct arena *arena)
{
    const struct layout *layout = &arena->layout;
    uint64_t share = layout_bytes(layout, layout->created_blocks) / SHRINK_MAX;
    uint64_t fixed = budget_bytes(arena, (struct budget){0, 3 * layout->first_segment});
    uint64_t least = MAX(fixed / 5 * 8, fixed + layout_bytes(layout, SEGMENTS_MIN));

    return MIN(MAX(MAX(share, LARDER_SIZE_MIN), least), arena_size(arena));
}

/* Checked at each use, since the program may have closed the descriptor and reused its number. */
static int fd_of(const struct arena *arena)
{
    return liveness_fd(&arena->liveness, NULL);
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
        status = shrink(arena, path, size);
    if (status == LARDER_OK)
        status = blocks_provide(arena, path, size);
    else
        blocks_provide(arena, path, arena_size(arena));
    if (shrinks && status == LARDER_OK)
        clock_sleep(LATE_READERS);
    blocks_release_needless(arena);
    finish(arena,
           shrinks ? clock_now() + LATER_READERS : shared_load(&arena_header(arena)->repunch_at));
    return status;
}

enum larder_status resize_slice(struct arena *arena, const char *path, uint64_t size)
{
    bool unfinished = false;
    enum larder_status status = begin(arena, path, &unfinished);

    if (status != LARDER_OK)
        return status;

    uint64_t before = arena_size(arena);
    if (unfinished)
        blocks_provide(arena, path, before);
    if (before > size) {
        status = shrink_slice(arena, path, size);

        uint64_t taken = budget_bytes(arena, (struct budget){log_segments(arena), log_end(arena)});
        shared_release(resize_ceiling, &arena_header(arena)->size, MIN(MAX(taken, size), before));
    }
    finish(arena, arena_size(arena) != before || unfinished || status == AGAIN
                      ? clock_now() + LATER_READERS
                      : shared_load(&arena_header(arena)->repunch_at));
    return arena_size(arena) == size ? LARDER_OK : status == LARDER_OK ? AGAIN : status;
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
        blocks_provide(arena, "the cache", arena_size(arena));
    blocks_release_needless(arena);
    finish(arena, unfinished ? clock_now() + LATER_READERS : 0);
}
