#include "arena/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "arena/header.h"
#include "arena/memory.h"
#include "arena/owner.h"
#include "base/error.h"

int file_off_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;

    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

int file_open(const char *path, int flags)
{
    return file_off_standard_streams(open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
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
    *fd = file_open(name->path, access | (name->form == NAME_PROCESS ? 0 : O_NOFOLLOW));
    if (*fd < 0)
        return explain_open(name->path);
    if (fstat(*fd, file) == 0 && S_ISREG(file->st_mode))
        return LARDER_OK;
    close(*fd);
    *fd = -1;
    return fail(LARDER_CORRUPT, "%s is not a regular file, so not a cache; choose another name",
                name->path);
}

bool file_has_name(int fd, const char *path)
{
    struct stat ours, named;

    return fstat(fd, &ours) == 0 && lstat(path, &named) == 0 && file_same(&ours, &named);
}

/* Nothing is mapped, so this is safe on a damaged file and on another user's. */
void file_retire(int fd)
{
    static const unsigned char retired = GATE_RETIRED >> 56;
    struct header header;
    struct stat file;

    if (fstat(fd, &file) || file.st_nlink > 0 || !header_read(fd, &header))
        return;
    FAULT_POINT(file_retire);
    if (pwrite(fd, &retired, 1, offsetof(struct header, gate) + 7) != 1)
        return;
    FAULT_POINT(file_release);
    /* Free past the end of the file too, since a resize may be extending it. */
    memory_release(fd, MAX(header.identity.layout.kept_bytes, HEADER_BYTES), 2 * LARDER_SIZE_MAX);
}
