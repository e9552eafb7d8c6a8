#include "admin/open.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "admin/create.h"
#include "admin/rebuild.h"
#include "admin/regions.h"
#include "admin/remove.h"
#include "admin/succession.h"
#include "arena/file.h"
#include "base/clock.h"
#include "base/random.h"
#include "disk/file.h"
#include "disk/provide.h"
#include "reclaim/recover.h"
#include "types/shapes.h"

/* How many times one open starts again because the file at the name has changed. */
#define ATTEMPTS 64

/* How many times to compete with other openers to rebuild, before leaving it to them. */
#define ELECTIONS 16

struct attempt {
    const struct request *request;
    struct opening opening;
    struct arena *arena;
    struct legacy *legacy;
    unsigned elections;
};

/* Would-be rebuilders that see each other all give up, so each tries again after a random delay. */
static void back_off_randomly(struct attempt *attempt)
{
    clock_sleep(random_below(200U << MIN(attempt->elections++, 9)));
}

/*
 * Rebuilds the cache if a declaration needs that. Returns true if the name must be opened again. A
 * declaration that cannot be applied stays pending.
 */
static bool try_rebuilding(struct attempt *attempt)
{
    enum occasion occasion = attempt->opening.occasion;

    if (attempt->elections >= ELECTIONS ||
        !rebuild_wanted(attempt->arena, attempt->request, occasion))
        return false;

    enum larder_status status = rebuild(attempt->arena, attempt->request, occasion);
    if (status == AGAIN)
        back_off_randomly(attempt);
    else
        attempt->elections = ELECTIONS;
    return status == LARDER_OK || status == AGAIN || status == LARDER_CHANGED;
}

/* Becomes a writer of a mapped arena, unless a rebuild comes in between. */
static enum larder_status join(struct attempt *attempt)
{
    const struct request *request = attempt->request;
    struct arena *arena = attempt->arena;

    if (!name_is_in_folder(&request->name))
        return liveness_join(&arena->liveness);

    enum waiting waited = succession_await(&request->name, arena->liveness.fd);
    if (waited == WAITED_OUT || (waited == WAITED_NOT && try_rebuilding(attempt)))
        return AGAIN;

    enum larder_status status = liveness_join(&arena->liveness);
    return status == LARDER_OK ? succession_admit(&request->name, arena, waited) : status;
}

/* Takes over fd. */
static enum larder_status attach_file(struct attempt *attempt, int fd)
{
    const struct request *request = attempt->request;
    const struct name *name = &request->name;
    struct arena *arena = attempt->arena;
    struct header header;
    enum larder_status status = header_accept(fd, name->path, regions, &header);
    bool outdated = status == LARDER_OK && !boot_is_current(&header.boot, fd);

    if (status != LARDER_OK || (outdated && !request->read_only)) {
        close(fd);
        return outdated ? OUTDATED : status;
    }
    status = arena_map(arena, fd, name_is_in_folder(name) ? name->path : NULL, &header,
                       !request->read_only);
    arena->shapes = shapes;
    if (status == LARDER_OK && arena_retired(arena))
        status = AGAIN;
    else if (status == LARDER_OK && outdated)
        status = arena_outdate(arena);
    else if (status == LARDER_OK && !request->read_only)
        status = join(attempt);
    if (status != LARDER_OK)
        arena_unmap(arena);
    return status;
}

/* Takes over fd. */
static enum larder_status attach_old_layout(struct attempt *attempt, int fd)
{
    const struct request *request = attempt->request;
    enum larder_status status;

    if (request->read_only) {
        status =
            legacy_open(attempt->legacy, request, fd, attempt->opening.with_keys, attempt->arena);
        if (status != LARDER_OK) {
            arena_unmap(attempt->arena);
            legacy_close(attempt->legacy);
        }
        return status;
    }
    status =
        name_is_in_folder(&request->name)
            ? upgrade(&request->name, fd)
            : fail(LARDER_INCOMPATIBLE, "that process has larder 0.1.0, whose cache this release "
                                        "can only read; restart it");
    close(fd);
    if (status == AGAIN)
        back_off_randomly(attempt);
    return status;
}

static enum larder_status attach(struct attempt *attempt)
{
    const struct request *request = attempt->request;
    struct stat file;
    int fd;
    enum larder_status status =
        file_find(&request->name, request->read_only ? O_RDONLY : O_RDWR, &fd, &file);

    if (status != LARDER_OK)
        return status;
    status = owner_accept(&request->owner, fd, &file, request->name.path);
    if (status == LARDER_OK)
        return (header_version(fd) == LAYOUT_OLD ? attach_old_layout : attach_file)(attempt, fd);
    close(fd);
    return status;
}

/*
 * A ring gets at most a quarter of the cache. Asking for more is an error only in an open that
 * makes the cache, since a lower size alone must not stop an application that was running.
 */
static enum larder_status check_ring(const struct request *request, struct opening opening)
{
    uint64_t size =
        request->settings[SETTING_SIZE] ? request->settings[SETTING_SIZE] : LARDER_SIZE_MAX;
    uint64_t ring = setting_number(request->settings[SETTING_EVENTS]);

    if (opening.occasion != OCCASION_OPEN || ring <= size / 4)
        return LARDER_OK;
    return fail(LARDER_INVALID,
                "an event ring of %s is over a quarter of the cache's %s; make it smaller",
                SIZE_TEXT(ring), SIZE_TEXT(size));
}

/*
 * A bad disk must not fail a write. So the cache that a write creates goes without a tier that
 * cannot be made now, and the declaration is pending. A path that could never do is still an error.
 */
static enum larder_status plan_tier(struct blueprint *blueprint, const struct request *request,
                                    enum occasion occasion)
{
    enum larder_status status = tier_plan_begin(&blueprint->tier, request, &blueprint->access);

    if (status == LARDER_OK || occasion == OCCASION_OPEN)
        return status;
    blueprint->tier = (struct tier_plan){0};
    blueprint->declarations.applied[SETTING_DISK] = 0;
    blueprint->declarations.applied[SETTING_DISK_SIZE] = 0;
    return provide_check_system(request->disk);
}

/*
 * Returns LARDER_EXISTS if another creator took the name first, even if that is why this one
 * failed.
 */
static enum larder_status create(const struct request *request, enum occasion occasion)
{
    struct stat file;

    if (lstat(request->name.path, &file) == 0)
        return LARDER_EXISTS;

    struct blueprint *blueprint = blueprint_new();
    if (!blueprint)
        return LARDER_NO_MEMORY;
    blueprint_amend(blueprint, request, true);

    enum larder_status status = plan_tier(blueprint, request, occasion);
    if (status == LARDER_OK)
        status = cache_create(&request->name, blueprint);
    tier_plan_end(&blueprint->tier, status == LARDER_OK);
    free(blueprint);
    return status != LARDER_OK && lstat(request->name.path, &file) == 0 ? LARDER_EXISTS : status;
}

/* Checks again before it creates, since the lock's last holder may have done the work. */
static enum larder_status attach_under_lock(struct attempt *attempt)
{
    enum larder_creation *creation = &attempt->opening.creation;
    bool attaches = *creation != LARDER_CREATE_REPLACE && *creation != LARDER_CREATE_NEW;
    enum larder_status status = attaches ? attach(attempt) : LARDER_NO_CACHE;

    if (*creation == LARDER_CREATE_REPLACE || status == OUTDATED)
        status = cache_replace(attempt->request);
    else if (status == LARDER_NO_CACHE && *creation != LARDER_CREATE_NEVER)
        status = create(attempt->request, attempt->opening.occasion);
    else
        return status;

    if (status == LARDER_EXISTS && *creation == LARDER_CREATE_NEW)
        return fail(LARDER_EXISTS,
                    "%s exists already; change it with `larder config`, or make it anew with "
                    "`larder create --replace`",
                    attempt->request->name.path);
    if (status == LARDER_OK && *creation != LARDER_CREATE_NEVER)
        *creation = LARDER_CREATE_IF_MISSING;
    return status == LARDER_OK || status == LARDER_EXISTS ? AGAIN : status;
}

static enum larder_status open_once(struct attempt *attempt)
{
    enum larder_creation creation = attempt->opening.creation;

    if (creation == LARDER_CREATE_IF_MISSING || creation == LARDER_CREATE_NEVER) {
        enum larder_status status = attach(attempt);

        if (status != OUTDATED && (status != LARDER_NO_CACHE || creation == LARDER_CREATE_NEVER))
            return status;
    }

    enum larder_status status = check_ring(attempt->request, attempt->opening);
    if (status != LARDER_OK)
        return status;

    int lock = creation_lock(attempt->request);
    status = attach_under_lock(attempt);
    creation_unlock(lock);
    return status;
}

static enum larder_status open_named(struct attempt *attempt)
{
    for (unsigned round = 0; round < ATTEMPTS; round++) {
        enum larder_status status = open_once(attempt);

        if (status != AGAIN)
            return status;
    }
    return fail(LARDER_CORRUPT,
                "%s is damaged: it is marked as removed; remove it with `larder rm`, or make it "
                "anew with `larder create --replace`",
                attempt->request->name.path);
}

enum larder_status cache_attach(const struct request *request, struct opening opening,
                                struct arena *arena, struct legacy *legacy)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    enum larder_status status;

    pthread_once(&once, clock_start);
    *arena = (struct arena){0};
    if (request->name.form != NAME_ANONYMOUS)
        status = open_named(&(struct attempt){request, opening, arena, .legacy = legacy});
    else if ((status = check_ring(request, opening)) == LARDER_OK &&
             (status = cache_create_anonymous(request, arena)) != LARDER_OK)
        arena_unmap(arena);
    if (status == LARDER_OK && !arena->read_only) {
        uint64_t master = liveness_master(&arena->liveness);

        if (master)
            uatomic_set(&arena_header(arena)->master, master);
        declare_post(arena, request);
        arena->never_spills = request->flags & LARDER_OPEN_NEVER_SPILL;
        disk_file_prepare(arena);
        /* A new worker often takes the place of a dead one. */
        recover_all(arena);
    }
    return status;
}

bool cache_superseded(const struct name *name, struct arena *arena)
{
    struct stat ours, named;

    if (!name_is_in_folder(name))
        return false;

    int fd = liveness_fd(&arena->liveness, &ours);
    if (fd >= 0 && ours.st_nlink == 0) {
        if (!arena->read_only)
            file_retire(fd);
        return true;
    }
    /* A missing name proves nothing: this process may have entered a chroot. */
    return lstat(name->path, &named) == 0 &&
           (named.st_dev != arena->liveness.device || named.st_ino != arena->liveness.inode);
}
