/* The calls of larder/admin.h and larder/stats.h. */
#include <unistd.h>

#include "admin/check.h"
#include "admin/gauges.h"
#include "admin/resize/resize.h"
#include "admin/set_policy.h"
#include "api/handle.h"
#include "api/options.h"
#include "base/cancel.h"
#include "policy/state.h"

#define SLICES_AWAITED 1000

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

/* Describes the cache that the first write would create. */
static void describe_absent(const struct request *request, struct larder_info *info)
{
    const uint64_t *settings = request->settings;
    uint64_t size = settings[SETTING_SIZE] ? settings[SETTING_SIZE] : LARDER_SIZE_DEFAULT;

    *info = (struct larder_info){
        .path = request->name.path,
        .policy = policies[settings[SETTING_POLICY] ? settings[SETTING_POLICY] - 1 : 0].name,
        .size = size,
        .size_min = LARDER_SIZE_MIN,
        .size_max = LARDER_SIZE_MAX,
        .value_max = MIN(size / 4, LARDER_VALUE_MAX),
        .events_size = setting_number(settings[SETTING_EVENTS]),
        .compress_above = setting_number(settings[SETTING_COMPRESS]),
        .uid = request->owner.user == NO_ID ? geteuid() : request->owner.user,
        .gid = request->owner.group == NO_ID ? getegid() : request->owner.group,
        .mode = settings[SETTING_MODE] ? (uint32_t)settings[SETTING_MODE] : 0600,
        .layout = LAYOUT_VERSION,
        .sampling = true,
    };
}

static enum larder_status describe(struct larder *cache, struct arena *arena,
                                   struct larder_info *info)
{
    const struct name *name = &cache->request.name;
    const struct header *header = arena_header(arena);
    const uint64_t *pending = declarations_of(arena)->pending;
    uint64_t policy = shared_load(&pending[SETTING_POLICY]);
    uint64_t master = shared_load(&header->master);
    struct stat file;

    if (handle_stands_in(cache, arena)) {
        describe_absent(&cache->request, info);
        return LARDER_OK;
    }
    liveness_repair(&arena->liveness);
    if (liveness_fd(&arena->liveness, &file) < 0)
        return liveness_refuse_closed();
    *info = (struct larder_info){
        .path = name_is_in_folder(name) ? name->path : NULL,
        .policy = policy_of(arena)->name,
        .size = arena_size(arena),
        .size_min = resize_least(arena),
        .size_max = arena->layout.size_max,
        .file_bytes = (uint64_t)file.st_blocks * 512,
        .value_max = log_value_max(arena),
        .events_size = header->identity.events_size,
        .compress_above = shared_load(&header->compress_above),
        .created = header->identity.created,
        .id = header->identity.id,
        .uid = file.st_uid,
        .gid = file.st_gid,
        .mode = file.st_mode & 07777,
        .layout = LAYOUT_VERSION,
        .sampling = samples_on(arena),
        .pending_size = shared_load(&pending[SETTING_SIZE]),
        .pending_events_size = shared_load(&pending[SETTING_EVENTS]),
        .pending_policy = policy ? larder_policy_name(policy - 1) : NULL,
        .pending_reason = declarations_explain(declarations_of(arena)),
        .pending_disk_size = shared_load(&pending[SETTING_DISK_SIZE]),
        .pending_disk = shared_load(&pending[SETTING_DISK]),
        .creator = (int64_t)header->identity.creator,
        .master = liveness_master_runs(master) ? liveness_pid(master) : 0,
    };
    if (attachment_of(arena)->legacy.file)
        legacy_describe(&attachment_of(arena)->legacy, info);
    return LARDER_OK;
}

enum larder_status larder_info(struct larder *cache, struct larder_info *info)
{
    return DESCRIBE_ARENA(cache, describe(cache, arena, info));
}

static enum larder_status list_attached(struct larder *cache, struct arena *arena, int32_t *pids,
                                        size_t capacity, size_t *count)
{
    *count = 0;
    if (handle_stands_in(cache, arena))
        return LARDER_OK;
    liveness_repair(&arena->liveness);
    return liveness_list(&arena->liveness, pids, capacity, count);
}

enum larder_status larder_attached(struct larder *cache, int32_t *pids, size_t capacity,
                                   size_t *count)
{
    return DESCRIBE_ARENA(cache, list_attached(cache, arena, pids, capacity, count));
}

static enum larder_status set_policy(struct arena *arena, unsigned number)
{
    enum larder_status status = cache_set_policy(arena, number, OCCASION_OPEN);

    if (status == LARDER_OK)
        declarations_override(declarations_of(arena), SETTING_POLICY);
    samples_tend(arena);
    return status;
}

enum larder_status larder_set_policy(struct larder *cache, const char *policy)
{
    unsigned number;
    enum larder_status status = options_policy(policy, &number);

    if (status == LARDER_OK)
        status = handle_writable(cache);
    return status == LARDER_OK ? WRITE_ARENA(cache, set_policy(arena, number)) : status;
}

/* A declared shrink releases the resizer's lock between slices, so wait for such a gap. */
static enum larder_status set_size(struct arena *arena, const char *path, uint64_t size)
{
    liveness_repair(&arena->liveness);

    enum larder_status status = resize(arena, path, size);
    for (unsigned round = 0; status == LARDER_BUSY && round < SLICES_AWAITED &&
                             shared_load(&declarations_of(arena)->pending[SETTING_SIZE]) &&
                             shared_load(&arena_header(arena)->resizer);
         round++) {
        clock_back_off(round);
        status = resize(arena, path, size);
    }
    if (status == LARDER_OK)
        declarations_override(declarations_of(arena), SETTING_SIZE);
    samples_tend(arena);
    return status;
}

enum larder_status larder_resize(struct larder *cache, uint64_t size)
{
    DEFER_CANCELLATION();

    return WRITE_ARENA(cache, set_size(arena, cache->request.name.path, size));
}

enum larder_status larder_check(struct larder *cache, larder_problem_fn *report, void *arg)
{
    DEFER_CANCELLATION();

    return IN_ARENA(cache, cache_check(arena, report, arg));
}

static enum larder_status sum_up(struct larder *cache, struct arena *arena,
                                 struct larder_stats *stats)
{
    struct larder_info info;

    if (handle_stands_in(cache, arena)) {
        describe_absent(&cache->request, &info);
        *stats = (struct larder_stats){.size_bytes = info.size, .free_bytes = info.size};
    } else if (attachment_of(arena)->legacy.file) {
        legacy_stats(&attachment_of(arena)->legacy, stats);
    } else {
        counters_sum(arena, stats);
        gauges_read(arena, stats);
    }
    return LARDER_OK;
}

enum larder_status larder_stats(struct larder *cache, struct larder_stats *stats)
{
    return DESCRIBE_ARENA(cache, sum_up(cache, arena, stats));
}

static enum larder_status sum_since_clear(struct larder *cache, struct arena *arena,
                                          struct larder_stats *stats, uint64_t *since)
{
    enum larder_status status = sum_up(cache, arena, stats);

    *since = baseline_subtract(arena, stats);
    return status;
}

enum larder_status larder_stats_since_clear(struct larder *cache, struct larder_stats *stats,
                                            uint64_t *since)
{
    return DESCRIBE_ARENA(cache, sum_since_clear(cache, arena, stats, since));
}
