/* The calls of larder/admin.h and larder/stats.h. */
#include "api/handle.h"
#include "api/options.h"
#include "policy/steering.h"
#include "store/check.h"
#include "store/gauges.h"
#include "store/regrade.h"
#include "store/resize.h"

void larder_before_sleeping(void (*hook)(void))
{
    clock_before_sleeping(hook);
}

const char *larder_folder(void)
{
    return name_folder();
}

const char *larder_policy_name(size_t number)
{
    return number < POLICY_COUNT ? policies[number].name : NULL;
}

static enum larder_status describe(struct arena *arena, const struct name *name,
                                   struct larder_info *info)
{
    const struct header *header = arena_header(arena);
    struct stat file;

    if (!presence_stat(&arena->presence, &file))
        return fail(LARDER_SYSTEM, "the handle's descriptor has been closed; leave it open");
    *info = (struct larder_info){
        .path = name->form == NAME_PLAIN || name->form == NAME_PATH ? name->path : NULL,
        .policy = policy_of(arena)->name,
        .size = arena_size(arena),
        .size_min = resize_least(arena),
        .size_max = arena->layout.size_max,
        .file_bytes = (uint64_t)file.st_blocks * 512,
        .value_max = arena_value_max(arena),
        .events_size = header->identity.events_size,
        .compress_above = shared_load(&header->compress_above),
        .created = header->identity.created,
        .id = header->identity.id,
        .uid = file.st_uid,
        .gid = file.st_gid,
        .mode = file.st_mode & 07777,
        .layout = LAYOUT_VERSION,
        .sampling = samples_on(arena),
    };
    return LARDER_OK;
}

enum larder_status larder_info(struct larder *cache, struct larder_info *info)
{
    return IN_ARENA(cache, describe(arena, &cache->request.name, info));
}

enum larder_status larder_attached(struct larder *cache, int32_t *pids, size_t capacity,
                                   size_t *count)
{
    return IN_ARENA(cache, presence_list(&arena->presence, pids, capacity, count));
}

enum larder_status larder_set_policy(struct larder *cache, const char *policy)
{
    unsigned number;
    enum larder_status status = options_policy(policy, &number);

    if (status == LARDER_OK)
        status = arena_writable(handle_arena(cache));
    if (status != LARDER_OK)
        return status;
    return IN_ARENA(cache, (store_set_policy(arena, number), samples_tend(arena), LARDER_OK));
}

enum larder_status larder_resize(struct larder *cache, uint64_t size)
{
    enum larder_status status = IN_ARENA(cache, resize(arena, cache->request.name.path, size));

    samples_tend(handle_arena(cache));
    return status;
}

enum larder_status larder_check(struct larder *cache, larder_problem_fn *report, void *arg)
{
    return IN_ARENA(cache, store_check(arena, report, arg));
}

enum larder_status larder_stats(struct larder *cache, struct larder_stats *stats)
{
    return IN_ARENA(cache, (counters_sum(arena, stats), store_gauges(arena, stats), LARDER_OK));
}
