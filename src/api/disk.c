/* The calls of larder/disk.h. */
#include "admin/tier.h"
#include "api/handle.h"
#include "api/options.h"
#include "base/cancel.h"
#include "disk/file.h"
#include "disk/maintain.h"

/* While there is no cache, this describes the tier that the first write would make. */
static enum larder_status describe(struct larder *cache, struct arena *arena,
                                   struct larder_disk *disk)
{
    const struct request *request = &cache->request;
    struct tier_file settings;

    *disk = (struct larder_disk){.maintained = maintainer_runs(arena)};
    disk_file_settings(arena, &settings);
    if (settings.size) {
        disk->size = settings.size;
        disk->problem = disk_file_problem(arena, &settings);
        memcpy(disk->path, settings.path, sizeof disk->path);
    } else if (handle_stands_in(cache, arena) && request->disk[0]) {
        disk->size = request->settings[SETTING_DISK_SIZE] ? request->settings[SETTING_DISK_SIZE]
                                                          : LARDER_DISK_SIZE_DEFAULT;
        memcpy(disk->path, request->disk, sizeof disk->path);
    }
    return LARDER_OK;
}

enum larder_status larder_disk_info(struct larder *cache, struct larder_disk *disk)
{
    return DESCRIBE_ARENA(cache, describe(cache, arena, disk));
}

static enum larder_status set_disk(struct arena *arena, const struct name *name, const char *path,
                                   uint64_t size)
{
    liveness_repair(&arena->liveness);

    enum larder_status status = tier_configure(arena, name, path[0] ? path : NULL, size, true);
    if (status == LARDER_OK && (size || path[0]))
        declarations_override(declarations_of(arena), SETTING_DISK_SIZE);
    if (status == LARDER_OK && (size == SETTING_OFF || path[0]))
        declarations_override(declarations_of(arena), SETTING_DISK);
    samples_tend(arena);
    return status;
}

enum larder_status larder_set_disk(struct larder *cache, const char *path, uint64_t size)
{
    DEFER_CANCELLATION();
    char absolute[LARDER_DISK_PATH_MAX + 1];

    if (cache->is_view)
        return view_refuse();

    const struct name *name = &cache->request.name;
    enum larder_status status = options_disk(name, path, absolute, &size);
    if (status == LARDER_OK)
        status = handle_writable(cache);
    return status == LARDER_OK ? WRITE_ARENA(cache, set_disk(arena, name, absolute, size)) : status;
}

enum larder_status larder_maintain(struct larder *cache, uint64_t budget, struct larder_wait *wait)
{
    if (wait && CHECK_RESERVE(wait, wait) != LARDER_OK)
        return LARDER_INVALID;
    return IN_ARENA(cache, maintain(arena, budget, wait));
}
