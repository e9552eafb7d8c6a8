/* Finding the arena that has a name, or putting one there. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "arena/clock.h"
#include "arena/file.h"
#include "arena/memory.h"

/* How often a name may change hands under one call. */
#define ATTEMPTS 32

int file_off_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;

    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static enum larder_status explain_open(const char *path)
{
    struct stat file;

    if (errno == ENOENT)
        return fail(LARDER_NO_CACHE,
                    "there is no cache at %s: %m; `larder ls` lists those there are, and `larder "
                    "create` makes one",
                    path);
    if (errno == ELOOP)
        return fail(LARDER_DENIED,
                    "%s is a symbolic link, which anyone could have put there; remove it, or give "
                    "the real path",
                    path);
    if (errno == EACCES && lstat(path, &file) == 0)
        return owner_refuse(&file, path);
    return fail_errno("cannot open %s: %m", path);
}

enum larder_status file_find(const struct name *name, int access, int *fd, struct stat *file)
{
    int flags = O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (name->form == NAME_PROCESS ? 0 : O_NOFOLLOW);

    *fd = file_off_standard_streams(open(name->path, access | flags));
    if (*fd < 0)
        return explain_open(name->path);
    if (fstat(*fd, file) == 0 && S_ISREG(file->st_mode))
        return LARDER_OK;
    close(*fd);
    *fd = -1;
    return fail(LARDER_CORRUPT, "%s is not a regular file, so not a cache; choose another name",
                name->path);
}

/* What to create in place of an arena of an earlier boot: the same, unless asked otherwise. */
static void inherit(struct request *request, const struct header *header, const struct stat *file)
{
    const uint64_t old[SETTING_COUNT] = {
        [SETTING_SIZE] = header->size < LARDER_SIZE_MAX ? header->size : LARDER_SIZE_MAX,
        [SETTING_POLICY] = header->policy + 1,
        [SETTING_COMPRESS] = header->compress_above,
        [SETTING_MODE] = file->st_mode & 0666,
    };

    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (!request->settings[setting])
            request->settings[setting] = old[setting];
    if (!request->events_size)
        request->events_size = header->identity.events_size;
    if (request->owner.user == NO_ID && geteuid() == 0)
        request->owner.user = file->st_uid;
    if (request->owner.group == NO_ID && (geteuid() == 0 || group_member(file->st_gid)))
        request->owner.group = file->st_gid;
}

/* Gives AGAIN if the arena is of an earlier boot, with the request changed to replace it. */
static enum larder_status attach(struct request *request, struct arena **arena)
{
    const char *path = request->name.path;
    struct header header;
    struct stat file = {0};
    int fd;
    enum larder_status status =
        file_find(&request->name, request->read_only ? O_RDONLY : O_RDWR, &fd, &file);

    if (status != LARDER_OK)
        return status;
    status = owner_accept(&request->owner, fd, &file, path);
    if (status == LARDER_OK)
        status = header_read(fd, path, &header);

    bool outdated = status == LARDER_OK && !header_of_this_boot(&header);
    if (outdated && !request->read_only) {
        inherit(request, &header, &file);
        status = AGAIN;
    }
    if (status != LARDER_OK) {
        presence_close_file(fd);
        return status;
    }
    status = arena_map(fd, path, &header.identity, request->read_only, arena);
    if (status == LARDER_OK && outdated) {
        status = arena_outdate(*arena);
        if (status != LARDER_OK)
            arena_unmap(*arena);
    }
    return status;
}

/*
 * Creators take turns, or many workers starting at once would each reserve the whole size.
 * Nothing else depends on the turn, so one who is stopped is waited for only so long.
 */
static int take_turn(const struct request *request)
{
    char path[PATH_MAX];
    int folder = open(name_parent(&request->name, path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    uint64_t give_up = clock_deadline(LARDER_BUSY_MS + (request->settings[SETTING_SIZE] >> 19));

    for (unsigned round = 0; folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) &&
                             errno == EWOULDBLOCK && clock_now() < give_up;
         round++)
        clock_back_off(round);
    return folder;
}

static void end_turn(int folder)
{
    if (folder >= 0) {
        flock(folder, LOCK_UN); /* A child forked meanwhile shares the lock. */
        close(folder);
    }
}

/* Would the new arena fit once the old one is gone? Only then is it worth losing that first. */
static bool fits_in_its_place(const struct request *request)
{
    uint64_t size = request->settings[SETTING_SIZE];
    struct stat old = {0};
    int fd;

    if (file_find(&request->name, O_RDONLY, &fd, &old) != LARDER_OK)
        return false;
    size = size ? size : LARDER_SIZE_DEFAULT;

    uint64_t held = (uint64_t)old.st_blocks * 512;
    bool fits = memory_check(fd, request->name.path, size - MIN(held, size), size) == LARDER_OK;
    presence_close_file(fd);
    return fits;
}

static enum larder_status create(const struct request *request, bool replace, struct arena **arena)
{
    enum larder_status status = file_build(request, arena);
    int old = -1;

    if (status == LARDER_NO_MEMORY && replace && access(request->name.path, F_OK) == 0 &&
        fits_in_its_place(request) && file_remove(&request->name) == LARDER_OK)
        status = file_build(request, arena);
    if (status != LARDER_OK)
        return status;

    if (replace)
        status = file_unlink(&request->name, &old);
    if (status == LARDER_OK || status == LARDER_NO_CACHE)
        status = file_link(&request->name, *arena);
    if (old >= 0) {
        file_retire(old);
        presence_close_file(old);
    }
    if (status != LARDER_OK)
        arena_unmap(*arena);
    return status;
}

/* Gives LARDER_EXISTS if a rival's arena took the name first. */
static enum larder_status open_in_turn(struct request *request, struct arena **arena)
{
    struct stat file;

    if (request->creation == LARDER_CREATE_REPLACE)
        return create(request, true, arena);
    if (request->creation == LARDER_CREATE_NEW)
        return lstat(request->name.path, &file) ? create(request, false, arena) : LARDER_EXISTS;

    enum larder_status status = attach(request, arena);
    if (status == AGAIN)
        return create(request, true, arena);
    if (status != LARDER_NO_CACHE || request->creation == LARDER_CREATE_NEVER)
        return status;
    status = create(request, false, arena);
    /* The rival may have taken the room as well. */
    return status == LARDER_NO_MEMORY && lstat(request->name.path, &file) == 0 ? LARDER_EXISTS
                                                                               : status;
}

static enum larder_status open_once(struct request *request, struct arena **arena)
{
    enum larder_creation creation = request->creation;

    if (creation == LARDER_CREATE_IF_MISSING || creation == LARDER_CREATE_NEVER) {
        enum larder_status status = attach(request, arena);

        if (status != AGAIN && (status != LARDER_NO_CACHE || creation == LARDER_CREATE_NEVER))
            return status;
    }

    int turn = take_turn(request);
    enum larder_status status = open_in_turn(request, arena);
    end_turn(turn);
    return status;
}

enum larder_status file_open(const struct request *asked, struct arena **arena)
{
    struct request request = *asked;
    const char *path = asked->name.path;

    if (request.name.form == NAME_ANONYMOUS)
        return file_build(&request, arena);

    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        enum larder_status status = open_once(&request, arena);

        if (status == LARDER_EXISTS && request.creation == LARDER_CREATE_NEW)
            return fail(LARDER_EXISTS,
                        "%s exists already; change it with `larder config`, or make it anew with "
                        "`larder create --replace`",
                        path);
        if (status == LARDER_OK && arena_retired(*arena))
            arena_unmap(*arena);
        else if (status != LARDER_EXISTS)
            return status;
    }
    return fail(LARDER_CORRUPT,
                "%s is damaged: it is marked as removed; remove it with `larder rm`, or make it "
                "anew with `larder create --replace`",
                path);
}
