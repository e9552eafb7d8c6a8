#include "rig/platter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/shared.h"
#include "support/workers.h"

#define LABEL_BYTES 4096

__thread int platter_error;

static unsigned char *bytes;

/* Before any fork. */
__attribute__((constructor)) static void make_platter(void)
{
    bytes = shared_memory(PLATTER_BYTES);
}

unsigned char *platter(void)
{
    return bytes;
}

/* ---- What the library calls in place of the C library's functions: see rig.mk ---- */

ssize_t world_pread(int fd, void *to, size_t size, off_t offset);
ssize_t world_pwrite(int fd, const void *from, size_t size, off_t offset);
int world_fdatasync(int fd);

static bool is_of_values(int fd, size_t size, off_t offset)
{
    int flags = offset >= LABEL_BYTES ? fcntl(fd, F_GETFL) : -1;

    if (flags < 0 || !(flags & O_DIRECT))
        return false;
    REQUIRE(offset % LABEL_BYTES == 0 && size % LABEL_BYTES == 0);
    return true;
}

static off_t length_of(int fd)
{
    struct stat file;

    REQUIRE(fstat(fd, &file) == 0);
    return file.st_size;
}

static ssize_t outcome(size_t size)
{
    errno = platter_error;
    return platter_error ? -1 : (ssize_t)size;
}

ssize_t world_pread(int fd, void *to, size_t size, off_t offset)
{
    if (!is_of_values(fd, size, offset))
        return pread(fd, to, size, offset);
    if (offset + size > PLATTER_BYTES)
        return 0;
    shared_read(to, bytes + offset, size);
    return offset + (off_t)size <= length_of(fd) ? outcome(size) : 0;
}

/* As a real one would, a write past the end makes the file longer. */
ssize_t world_pwrite(int fd, const void *from, size_t size, off_t offset)
{
    if (!is_of_values(fd, size, offset))
        return pwrite(fd, from, size, offset);
    REQUIRE(offset + size <= PLATTER_BYTES);
    if (platter_error)
        memcpy(bytes + offset, from, size / 2);
    else
        shared_write(platter_write, bytes + offset, from, size);
    if (offset + (off_t)size > length_of(fd))
        REQUIRE(ftruncate(fd, offset + (off_t)size) == 0);
    return outcome(size);
}

int world_fdatasync(int fd)
{
    (void)fd;
    return 0;
}
