#include "disk/label.h"

#include <unistd.h>

#include "arena/file.h"
#include "arena/locks.h"
#include "disk/scratch.h"

static const char magic[16] = "larder disk 1\n";

_Static_assert(sizeof(struct label) <= DISK_BLOCK, "a label fits its block");

bool label_read(int fd, struct label *label)
{
    struct scratch block;

    clock_announce_sleep();

    bool read =
        scratch_take(&block, DISK_BLOCK) && pread(fd, block.bytes, DISK_BLOCK, 0) == DISK_BLOCK;
    if (read)
        memcpy(label, block.bytes, sizeof *label);
    scratch_give(&block);
    label->cache[sizeof label->cache - 1] = '\0';
    return read && memcmp(label->magic, magic, sizeof magic) == 0;
}

bool label_write(int fd, uint64_t id, const struct name *cache)
{
    struct scratch block;

    if (!scratch_take(&block, DISK_BLOCK))
        return false;

    struct label *label = memset(block.bytes, 0, DISK_BLOCK);
    memcpy(label->magic, magic, sizeof magic);
    label->id = id;
    if (name_is_in_folder(cache) && strlen(cache->path) < sizeof label->cache) {
        label->folder = cache->folder;
        memcpy(label->cache, cache->path, strlen(cache->path));
    }
    FAULT_POINT(label_write);
    errno = ENOSPC; /* A short write sets none. */

    bool written = pwrite(fd, block.bytes, DISK_BLOCK, 0) == DISK_BLOCK;
    scratch_give(&block);
    return written;
}

/* Containers may each have a /dev/shm of their own, so the path alone does not say. */
bool label_names(const struct label *label, const struct name *cache)
{
    return name_is_in_folder(cache) && strcmp(label->cache, cache->path) == 0 &&
           label->folder.device == cache->folder.device &&
           label->folder.inode == cache->folder.inode;
}

const char *label_objection(const struct stat *file, uid_t owner)
{
    if (S_ISDIR(file->st_mode))
        return "it is a folder";
    if (S_ISLNK(file->st_mode))
        return "it is a symbolic link";
    if (!S_ISREG(file->st_mode))
        return "it is not a regular file";
    if (file->st_nlink > 1)
        return "it has another hard link";
    return file->st_uid == owner ? NULL : "it has another owner than the cache";
}

/* The path may come from the arena, and merely opening a device can set it going. So look first. */
int label_open(const char *path, uint64_t id, uid_t owner, bool writable, struct stat *file)
{
    struct label label;

    errno = EINVAL;
    if (path[0] != '/' || lstat(path, file) || label_objection(file, owner))
        return -1;

    int fd = file_open(path, (writable ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_DIRECT);
    if (fd < 0)
        return -1;
    if (fstat(fd, file) || label_objection(file, owner) || !label_read(fd, &label) ||
        label.id != id) {
        close(fd);
        errno = EMEDIUMTYPE;
        return -1;
    }
    if (writable)
        lock_post(fd, LOCK_ATTACHED, NO_DOMAIN);
    return fd;
}
