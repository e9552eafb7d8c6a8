/*
 * The file is unlinked first, and then retired.
 *
 * Crash: in between, the file is as `rm` leaves it, which handles notice within a second.
 */
#include "admin/remove.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "admin/create.h"
#include "admin/layout1/layout1.h"
#include "admin/regions.h"
#include "admin/succession.h"
#include "admin/upgrade.h"
#include "arena/file.h"
#include "arena/memory.h"
#include "base/clock.h"
#include "disk/provide.h"

void cache_retire(int fd)
{
    (header_version(fd) == LAYOUT_OLD ? layout1_retire : file_retire)(fd);
}

/* A mistyped path may name some other file, which must not be removed. */
static bool surely_a_cache(const struct name *name, int fd)
{
    const char *base = strrchr(name->path, '/') + 1;

    return strncmp(base, LARDER_FILE_PREFIX, strlen(LARDER_FILE_PREFIX)) == 0 ||
           header_recognise(fd);
}

/*
 * Returns LARDER_OK if the file at the name may be removed. *old is its descriptor, or -1 if it
 * could not be opened.
 */
static enum larder_status open_old(const struct name *name, int *old)
{
    struct stat file;
    enum larder_status status = file_find(name, O_RDWR, old, &file);

    if (status == LARDER_NO_CACHE || (status != LARDER_OK && !surely_a_cache(name, -1)))
        return status;
    if (!surely_a_cache(name, *old))
        return fail(LARDER_CORRUPT,
                    "%s is not a larder cache, so it is left alone; check the path, or remove it "
                    "with `rm`",
                    name->path);
    succession_forbid(name, *old);
    return LARDER_OK;
}

/* Does nothing to a file that still has a name. */
static void close_old(int old)
{
    if (old < 0)
        return;
    cache_retire(old);
    succession_allow(old);
    close(old);
}

static enum larder_status unlink_name(const struct name *name)
{
    FAULT_POINT(file_unlink);
    if (unlink(name->path) && errno != ENOENT)
        return fail_errno("cannot remove %s: %m%s", name->path,
                          errno == EPERM || errno == EACCES ? "; run as its owner, or as root"
                                                            : "");
    return LARDER_OK;
}

/* Before the arena is retired, so that its handles do not yet make a new one, and reuse the file.
 */
static enum larder_status remove_tier(int old)
{
    struct header header;
    struct tier_file tier;
    struct stat file;

    if (old < 0 || fstat(old, &file) || !provide_read_settings(old, &header, &tier))
        return LARDER_OK;
    return provide_removal(&tier, file.st_uid);
}

enum larder_status cache_remove(const struct name *name)
{
    int old;

    if (!name_is_in_folder(name))
        return fail(LARDER_INVALID, "an anonymous cache cannot be removed, and ends with its "
                                    "processes; `larder clear` empties it");

    enum larder_status status = open_old(name, &old);
    if (status == LARDER_OK)
        status = unlink_name(name);
    if (status == LARDER_OK)
        status = remove_tier(old);
    close_old(old);
    return status;
}

/* Returns LARDER_NO_MEMORY if the file cannot be mapped, and another error if it is damaged. */
static enum larder_status inherit_settings(struct blueprint *blueprint, int old)
{
    struct header header;
    struct arena arena;

    if (header_version(old) == LAYOUT_OLD)
        return upgrade_inherit(blueprint, old);

    enum larder_status status = header_accept(old, "", regions, &header);
    if (status != LARDER_OK)
        return status;
    header.blocks = header.identity.layout.created_blocks; /* The settings are in that part. */
    status =
        arena_map(&arena, fcntl(old, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), NULL, &header, false);
    if (status == LARDER_OK) {
        blueprint_inherit(blueprint, &arena);
        blueprint->settings[SETTING_SIZE] = header.size;
    }
    arena_unmap(&arena);
    return status;
}

/* An untrusted owner of the old file must not own the new one, nor name its disk tier's file. */
static enum larder_status inherit(struct blueprint *blueprint, const struct request *request,
                                  int old)
{
    enum larder_status status = old < 0 ? LARDER_NO_CACHE : inherit_settings(blueprint, old);
    struct stat file;

    if (status == LARDER_NO_MEMORY)
        return status;
    if (status == LARDER_OK && fstat(old, &file) == 0 &&
        owner_accept(&request->owner, old, &file, "") == LARDER_OK) {
        access_inherit(&blueprint->access, old);
        blueprint->tier.old_owner = file.st_uid;
    } else {
        blueprint->tier.file = (struct tier_file){0};
    }
    blueprint_amend(blueprint, request, status != LARDER_OK);
    return tier_plan_begin(&blueprint->tier, request, &blueprint->access);
}

static enum larder_status build_beside(const struct name *name, const struct blueprint *blueprint,
                                       int old)
{
    struct draft draft;
    struct arena arena;
    enum larder_status status = draft_start(&draft, name, false);

    if (status == LARDER_OK) {
        succession_announce(&draft, old);
        status = cache_build(&draft, name, blueprint, &arena);
        arena_unmap(&arena);
    }
    if (status == LARDER_OK)
        status = succession_replace(&draft, name, old);
    succession_end(&draft, old);
    draft_end(&draft);
    return status;
}

/* The old file's allocated bytes, if freeing them would let the new file fit. Otherwise 0. */
static uint64_t space_in_its_place(const struct name *name, uint64_t size, int old)
{
    struct stat file;

    if (fstat(old, &file) || !memory_has_addresses(size))
        return 0;

    uint64_t held = (uint64_t)file.st_blocks * 512;
    return memory_check(old, name->path, size - MIN(held, size), size) == LARDER_OK ? held : 0;
}

/* Calls that were under way in the old file take a moment to give back the pages they touched. */
static enum larder_status create_when_freed(const struct name *name,
                                            const struct blueprint *blueprint)
{
    uint64_t give_up = clock_deadline(LARDER_BUSY_MS / 2);
    enum larder_status status;

    for (unsigned round = 0;
         (status = cache_create(name, blueprint)) == LARDER_NO_MEMORY && clock_now() < give_up;
         round++)
        clock_back_off(round);
    return status;
}

/*
 * Something else has taken the freed memory. Rather than leave no cache, makes the largest that
 * fits.
 */
static enum larder_status salvage(const struct name *name, struct blueprint *blueprint,
                                  uint64_t held)
{
    uint64_t wanted = blueprint->settings[SETTING_SIZE];

    for (uint64_t size = MIN(held, wanted); size >= LARDER_SIZE_MIN; size -= size / 4) {
        blueprint->settings[SETTING_SIZE] = size;
        if (cache_create(name, blueprint) != LARDER_NO_MEMORY)
            return fail(
                LARDER_NO_MEMORY,
                "the memory for %s was taken while it was being replaced, so it is empty and "
                "has %s, not %s; make room, and raise it with `larder config`",
                name->path, SIZE_TEXT(size), SIZE_TEXT(wanted));
    }
    return LARDER_NO_MEMORY;
}

/*
 * Takes over `old`. The name has no cache for a moment, so terminating signals are blocked until it
 * has one again.
 */
static enum larder_status build_in_its_place(const struct name *name, struct blueprint *blueprint,
                                             int old, uint64_t held)
{
    const int interrupts[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t blocked, before;

    sigemptyset(&blocked);
    for (size_t i = 0; i < sizeof interrupts / sizeof *interrupts; i++)
        sigaddset(&blocked, interrupts[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);

    enum larder_status status = unlink_name(name);
    close_old(old);
    if (status == LARDER_OK && (status = create_when_freed(name, blueprint)) == LARDER_NO_MEMORY)
        status = salvage(name, blueprint, held);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

enum larder_status cache_replace(const struct request *request)
{
    const struct name *name = &request->name;
    struct blueprint *blueprint = blueprint_new();
    uint64_t held = 0;
    int old = -1;
    enum larder_status status = blueprint ? open_old(name, &old) : LARDER_NO_MEMORY;

    if (status == LARDER_OK || status == LARDER_NO_CACHE)
        status = inherit(blueprint, request, old);
    if (status == LARDER_OK && (status = build_beside(name, blueprint, old)) == LARDER_NO_MEMORY)
        held = space_in_its_place(name, blueprint->settings[SETTING_SIZE], old);
    if (held)
        status = build_in_its_place(name, blueprint, old, held);
    else
        close_old(old);
    if (blueprint)
        tier_plan_end(&blueprint->tier, status == LARDER_OK || held);
    free(blueprint);
    return status == LARDER_EXISTS ? AGAIN : status;
}
