#include "api/handle.h"

#include <stdlib.h>

#include "api/options.h"
#include "policy/steering.h"
#include "store/recover.h"
#include "store/resize.h"
#include "types/shapes.h"

static void format(struct arena *arena)
{
    log_format(arena);
    policy_advance(arena);
}

static enum larder_status attach(const struct request *request, struct arena **arena)
{
    enum larder_status status = file_open(request, arena);

    if (status != LARDER_OK)
        return status;
    (*arena)->shapes = shapes;
    /* A new worker often takes the place of a dead one. */
    store_recover_all(*arena);
    return LARDER_OK;
}

enum larder_status larder_open(const char *name, const struct larder_options *options,
                               struct larder **opened)
{
    struct larder *cache = calloc(1, sizeof *cache);

    *opened = NULL;
    if (!cache)
        return fail(LARDER_NO_MEMORY, "cannot open the cache: the heap is exhausted");
    cache->request.format = format;

    enum larder_status status = options_check(&cache->request, name, options);
    if (status == LARDER_OK)
        status = attach(&cache->request, &cache->arena);
    if (status != LARDER_OK) {
        free(cache);
        return status;
    }
    if (cache->request.creation != LARDER_CREATE_NEVER)
        cache->request.creation = LARDER_CREATE_IF_MISSING;

    status = cache->request.read_only ? LARDER_OK : handle_declare(cache);
    if (status == LARDER_OK)
        *opened = cache;
    else
        larder_close(cache);
    return status;
}

void larder_close(struct larder *cache)
{
    if (!cache)
        return;
    for (struct arena *arena = cache->arena, *older; arena; arena = older) {
        older = arena->older;
        arena_unmap(arena);
    }
    free(cache);
}

enum larder_status larder_remove(const char *text)
{
    struct name name;
    enum larder_status status = name_parse(&name, text);

    return status == LARDER_OK ? file_remove(&name) : status;
}

/* Threads may do this at once. One arena wins, and nobody waits. */
static enum larder_status move_on(struct larder *cache, struct arena *old)
{
    struct arena *next;

    if (cache->request.name.form == NAME_ANONYMOUS)
        return fail_damaged("it is marked as removed");

    enum larder_status status = attach(&cache->request, &next);
    if (status != LARDER_OK)
        return status;
    next->older = old;
    if (__sync_bool_compare_and_swap(&cache->arena, old, next))
        presence_close(&old->presence);
    else
        arena_unmap(next);
    return LARDER_OK;
}

enum larder_status handle_follow(struct larder *cache, struct arena **current)
{
    time_t second = time(NULL);
    struct arena *arena = handle_arena(cache);

    clock_calibrate();
    if (arena_retired(arena) || file_superseded(&cache->request.name, arena)) {
        enum larder_status status = move_on(cache, arena);

        if (status != LARDER_OK)
            return status;
        arena = handle_arena(cache);
    }
    resize_tend(arena);
    samples_tend(arena);
    __atomic_store_n(&cache->checked, second, __ATOMIC_RELEASE);
    *current = arena;
    return LARDER_OK;
}

enum larder_status refuse_key(size_t length)
{
    return fail(LARDER_TOO_BIG,
                "a key of %zu bytes is over the limit of %d; shorten it, or hash it", length,
                LARDER_KEY_MAX);
}

enum larder_status count_refusal(struct arena *arena, enum larder_status status)
{
    if (status == LARDER_FULL)
        count_shared(arena, LARDER_STAT_refused_full, 1);
    else if (status == LARDER_BUSY)
        count_shared(arena, LARDER_STAT_refused_busy, 1);
    else if (status == LARDER_TOO_BIG)
        count_shared(arena, LARDER_STAT_refused_too_big, 1);
    return status;
}
