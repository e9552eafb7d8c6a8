#include "admin/create.h"

#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "admin/regions.h"
#include "arena/file.h"
#include "arena/memory.h"
#include "base/clock.h"
#include "disk/file.h"
#include "types/shapes.h"

static enum larder_status reserve_all(int fd, const char *path, uint64_t size)
{
    uint64_t bytes = header_file_bytes(size);
    struct stat file = {0};

    fstat(fd, &file);

    uint64_t more = bytes - MIN((uint64_t)file.st_blocks * 512, bytes);
    enum larder_status status = memory_check(fd, path, more, bytes);
    return status == LARDER_OK ? memory_reserve(fd, path, 0, bytes) : status;
}

static enum larder_status lengthen(int fd, const char *path, uint64_t size)
{
    enum larder_status status = memory_check(fd, path, 0, header_file_bytes(size));

    if (status == LARDER_OK && ftruncate(fd, (off_t)header_file_bytes(size)))
        return fail_errno("cannot create %s: %m", path);
    return status;
}

/*
 * A ring that was inherited, or declared without a size, may be over a quarter of the cache, so cap
 * it.
 */
static void plan(struct header *header, const struct blueprint *blueprint)
{
    uint64_t size = blueprint->settings[SETTING_SIZE];

    header_format(header, regions, size,
                  MIN(setting_number(blueprint->settings[SETTING_EVENTS]), size / 4));
}

/* The arena gets a descriptor of its own. */
static enum larder_status build(int fd, const char *path, const struct blueprint *blueprint,
                                bool reserve, struct arena *arena)
{
    struct header header;
    enum larder_status status = access_grant(&blueprint->access, fd, path);

    *arena = (struct arena){0};
    if (status == LARDER_OK)
        status = (reserve ? reserve_all : lengthen)(fd, path, blueprint->settings[SETTING_SIZE]);
    if (status != LARDER_OK)
        return status;

    plan(&header, blueprint);
    header.unreserved = !reserve;
    /* On a disk, sync the header before the file gets its name, in case the power fails. */
    if (!header_write(fd, &header) || fdatasync(fd) ||
        (fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
        return fail_errno("cannot write %s: %m", path);

    status = arena_map(arena, fd, NULL, &header, true);
    arena->shapes = shapes;
    if (status != LARDER_OK)
        return status;
    blueprint_format(blueprint, arena);
    return tier_plan_share(&blueprint->tier, fd);
}

enum larder_status cache_build(const struct draft *draft, const struct name *name,
                               const struct blueprint *blueprint, struct arena *arena)
{
    enum larder_status status = build(draft->fd, name->path, blueprint, true, arena);

    if (status == LARDER_OK)
        liveness_join_privately(&arena->liveness, true);
    return status;
}

enum larder_status cache_create(const struct name *name, const struct blueprint *blueprint)
{
    struct draft draft;
    struct arena arena;
    enum larder_status status = draft_start(&draft, name, false);

    if (status == LARDER_OK) {
        status = cache_build(&draft, name, blueprint, &arena);
        arena_unmap(&arena);
    }
    if (status == LARDER_OK)
        status = draft_link(&draft, name);
    draft_end(&draft);
    return status;
}

static enum larder_status build_anonymous(const struct request *request,
                                          const struct blueprint *blueprint, struct arena *arena)
{
    int fd = file_off_standard_streams(memfd_create("larder", MFD_CLOEXEC));
    enum larder_status status = fd < 0 ? fail_errno("cannot create an anonymous cache: %m")
                                       : build(fd, request->name.path, blueprint,
                                               request->creation != LARDER_CREATE_ON_WRITE, arena);
    if (fd >= 0)
        close(fd);
    return status == LARDER_OK ? liveness_join(&arena->liveness) : status;
}

enum larder_status cache_create_anonymous(const struct request *request, struct arena *arena)
{
    struct blueprint *blueprint = blueprint_new();

    if (!blueprint)
        return LARDER_NO_MEMORY;
    blueprint_amend(blueprint, request, true);

    enum larder_status status = tier_plan_begin(&blueprint->tier, request, &blueprint->access);
    if (status == LARDER_OK)
        status = build_anonymous(request, blueprint, arena);
    /* Only an open descriptor shows that an anonymous cache is using the file. */
    if (status == LARDER_OK)
        disk_file_prepare(arena);
    tier_plan_end(&blueprint->tier, status == LARDER_OK);
    free(blueprint);
    return status;
}

enum larder_status cache_create_private(const struct blueprint *blueprint, int fd, const char *path,
                                        struct arena *arena)
{
    struct header header;

    plan(&header, blueprint);

    enum larder_status status = arena_map_private(arena, fd, path, &header);
    arena->shapes = shapes;
    if (status == LARDER_OK)
        blueprint_format(blueprint, arena);
    return status;
}

/*
 * Several processes may do this at once. With no descriptor, pages are allocated as they are
 * touched.
 */
enum larder_status cache_reserve(struct arena *arena, const char *path)
{
    uint64_t *unreserved = &arena_header(arena)->unreserved;

    if (!shared_load(unreserved))
        return LARDER_OK;

    int fd = liveness_fd(&arena->liveness, NULL);
    uint64_t bytes = layout_bytes(&arena->layout, arena->layout.created_blocks);
    enum larder_status status = fd < 0 ? LARDER_OK : reserve_all(fd, path, bytes);
    if (status == LARDER_OK)
        uatomic_set(unreserved, 0);
    return status;
}

uint64_t creation_deadline(uint64_t size)
{
    return clock_deadline(LARDER_BUSY_MS + (size >> 19));
}

int creation_lock(const struct request *request)
{
    char path[PATH_MAX];
    int folder = file_open(name_parent(&request->name, path), O_RDONLY | O_DIRECTORY);
    uint64_t give_up = creation_deadline(request->settings[SETTING_SIZE]);

    for (unsigned round = 0; folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) &&
                             errno == EWOULDBLOCK && clock_now() < give_up;
         round++)
        clock_back_off(round);
    return folder;
}

void creation_unlock(int lock)
{
    if (lock >= 0) {
        flock(lock, LOCK_UN); /* A child forked meanwhile shares the lock. */
        close(lock);
    }
}
