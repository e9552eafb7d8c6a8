/*
 * The name goes first, and then the arena is retired. Nothing is mapped, so this is safe on a
 * damaged file and on a stranger's.
 *
 * Crash: in between, the file is as `rm` leaves it, which handles notice within a second.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "arena/file.h"
#include "arena/memory.h"

void file_retire(int fd)
{
    static const unsigned char retired = GATE_RETIRED >> 56;
    struct header header;
    struct layout layout;
    struct stat file;

    if (fstat(fd, &file) || file.st_nlink > 0 || header_read(fd, "", &header) != LARDER_OK)
        return;
    FAULT_POINT(file_retire);
    if (pwrite(fd, &retired, 1, offsetof(struct header, gate) + 7) != 1)
        return;
    layout_plan(&layout, header.identity.created_size, header.identity.events_size);
    FAULT_POINT(file_release);
    memory_release(fd, layout.offset[REGION_STAMPS], layout_bytes(&layout, layout.blocks_max));
}

/* A path may be a slip for some other file. */
static bool surely_a_cache(const struct name *name, int fd)
{
    const char *base = strrchr(name->path, '/') + 1;

    return strncmp(base, LARDER_FILE_PREFIX, strlen(LARDER_FILE_PREFIX)) == 0 ||
           header_recognise(fd);
}

enum larder_status file_unlink(const struct name *name, int *fd)
{
    struct stat file;
    enum larder_status status = file_find(name, O_RDWR, fd, &file);

    if (status == LARDER_NO_CACHE || (status != LARDER_OK && !surely_a_cache(name, -1)))
        return status;
    if (!surely_a_cache(name, *fd))
        return fail(LARDER_CORRUPT,
                    "%s is not a larder cache, so it is left alone; check the path, or remove it "
                    "with `rm`",
                    name->path);
    FAULT_POINT(file_unlink);
    if (unlink(name->path) && errno != ENOENT)
        return fail_errno("cannot remove %s: %m%s", name->path,
                          errno == EPERM || errno == EACCES ? "; run as its owner, or as root"
                                                            : "");
    return LARDER_OK;
}

enum larder_status file_remove(const struct name *name)
{
    int fd;

    if (name->form == NAME_ANONYMOUS || name->form == NAME_PROCESS)
        return fail(LARDER_INVALID, "an anonymous cache cannot be removed, and ends with its "
                                    "processes; `larder clear` empties it");

    enum larder_status status = file_unlink(name, &fd);
    if (fd >= 0) {
        if (status == LARDER_OK)
            file_retire(fd);
        presence_close_file(fd);
    }
    return status;
}

bool file_superseded(const struct name *name, struct arena *arena)
{
    struct stat ours, named;

    if (name->form == NAME_ANONYMOUS || name->form == NAME_PROCESS)
        return false;
    /* The program has closed our descriptor, as a daemon does. The name gives another. */
    if (!presence_stat(&arena->presence, &ours))
        return access(name->path, arena->read_only ? R_OK : R_OK | W_OK) == 0;
    if (ours.st_nlink == 0) {
        if (!arena->read_only && presence_borrow(&arena->presence)) {
            file_retire(arena->presence.fd);
            presence_give_back(&arena->presence);
        }
        return true;
    }
    /* Not to find the name proves nothing: this process may have entered a chroot. */
    return lstat(name->path, &named) == 0 &&
           (named.st_dev != ours.st_dev || named.st_ino != ours.st_ino);
}
