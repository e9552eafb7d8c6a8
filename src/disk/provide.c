#include "disk/provide.h"

#include <libgen.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "arena/draft.h"
#include "arena/file.h"
#include "arena/locks.h"
#include "base/random.h"
#include "base/rename.h"
#include "disk/label.h"

#define ATTEMPTS 4 /* Another process may make or remove the file meanwhile. */

bool provide_read_settings(int arena_fd, struct header *header, struct tier_file *tier)
{
    const struct region *region = &header->identity.layout.region[REGION_TIER];

    if (!header_read(arena_fd, header) || region->version != tier_region.version ||
        pread(arena_fd, tier, sizeof *tier, (off_t)region->offset) != sizeof *tier)
        return false;
    tier->path[LARDER_DISK_PATH_MAX] = '\0';
    return tier->size;
}

/* ---- Space ---- */

static enum larder_status refuse_system(const char *path, const char *why)
{
    return fail(LARDER_INVALID,
                "%s cannot be a disk tier: its file system %s; choose a path on a local disk with "
                "ext4 or XFS",
                path, why);
}

static enum larder_status check_space(int fd, const char *path, const struct stat *file,
                                      uint64_t size)
{
    struct statfs system;
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) || fstatfs(fd, &system))
        return fail_errno("cannot find how much space there is for %s: %m", path);
    if (size > limit.rlim_cur)
        return fail(LARDER_NO_MEMORY,
                    "%s needs %s, but this process may make no file over %s; raise `ulimit -f`",
                    path, SIZE_TEXT(size), SIZE_TEXT(limit.rlim_cur));

    uint64_t spare = system.f_bavail * (uint64_t)system.f_bsize + (uint64_t)file->st_blocks * 512;
    if (system.f_blocks && size > spare)
        return fail(LARDER_NO_MEMORY,
                    "%s needs %s, but its file system has %s free; make room, or choose a smaller "
                    "disk size",
                    path, SIZE_TEXT(size), SIZE_TEXT(spare));
    return LARDER_OK;
}

/* Some file systems accept fallocate(), and set nothing aside. */
static enum larder_status allocate(int fd, const char *path, uint64_t size)
{
    struct stat file;
    int failed;

    FAULT_POINT(disk_allocate);
    while ((failed = fallocate(fd, 0, 0, (off_t)size)) && errno == EINTR)
        continue;
    if (failed && errno != EOPNOTSUPP && errno != ENOSYS)
        return fail_errno(
            "cannot set aside %s for %s: %m; make room, or choose a smaller disk size",
            SIZE_TEXT(size), path);
    if (failed || fstat(fd, &file) || (uint64_t)file.st_blocks * 512 < size)
        return refuse_system(path, "cannot set space aside");
    return LARDER_OK;
}

static enum larder_status cut(int fd, const char *path, uint64_t size)
{
    FAULT_POINT(disk_cut);
    return ftruncate(fd, (off_t)size) ? fail_errno("cannot shorten %s: %m", path) : LARDER_OK;
}

enum larder_status provide_space(int fd, const char *path, uint64_t size)
{
    struct stat file;

    clock_announce_sleep();
    if (fstat(fd, &file))
        return fail_errno("cannot examine %s: %m", path);
    if ((uint64_t)file.st_size > size)
        return cut(fd, path, size);
    if ((uint64_t)file.st_size == size && (uint64_t)file.st_blocks * 512 >= size)
        return LARDER_OK;

    enum larder_status status = check_space(fd, path, &file, size);
    if (status == LARDER_OK && (status = allocate(fd, path, size)) != LARDER_OK)
        cut(fd, path, (uint64_t)file.st_size);
    return status;
}

/* ---- A new file ---- */

/* A page that nobody has touched shows whether the kernel's answer means anything. */
static bool label_is_cached(int fd, uint64_t size)
{
    size_t page = (size_t)getpagesize();
    unsigned char resident[2] = {0};
    struct label label;

    label_read(fd, &label);
    for (unsigned last = 0; last < 2; last++) {
        off_t offset = last ? (off_t)(size / page * page - page) : 0;
        void *view = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, offset);

        if (view != MAP_FAILED) {
            mincore(view, page, &resident[last]);
            munmap(view, page);
        }
    }
    return resident[0] & ~resident[1] & 1;
}

enum larder_status provide_check_system(const char *path)
{
    char folder[LARDER_DISK_PATH_MAX + 1];
    struct statfs system;

    snprintf(folder, sizeof folder, "%s", path);
    if (statfs(dirname(folder), &system) == 0 &&
        (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC))
        return refuse_system(path, "is in memory, as tmpfs is");
    return LARDER_OK;
}

/* A copy, such as `mv` makes between file systems, has gone through the page cache. */
void provide_uncache(int fd)
{
    if (fdatasync(fd) == 0)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

static enum larder_status choose_direct_io(int fd, const char *path)
{
    struct statfs system;
    int flags = 0;

    if (fstatfs(fd, &system))
        return fail_errno("cannot examine the file system of %s: %m", path);
    /* Copy-on-write would need new space for each write. */
    if (system.f_type == BTRFS_SUPER_MAGIC && !ioctl(fd, FS_IOC_GETFLAGS, &flags))
        ioctl(fd, FS_IOC_SETFLAGS, &(int){flags | FS_NOCOW_FL});
    return fcntl(fd, F_SETFL, O_DIRECT) ? refuse_system(path, "has no direct I/O") : LARDER_OK;
}

struct order {
    const char *path;
    uint64_t size, id;
    const struct name *cache;
    const struct file_access *access;
};

/* Synced, or a power failure could leave a file with no label, which nobody may then reuse. */
static enum larder_status put_label(int fd, const struct order *order)
{
    if (label_write(fd, order->id, order->cache) && fdatasync(fd) == 0)
        return LARDER_OK;
    return errno == EINVAL ? refuse_system(order->path, "has no direct I/O")
                           : fail_errno("cannot write %s: %m", order->path);
}

static enum larder_status fill_draft(int fd, const struct order *order)
{
    enum larder_status status = choose_direct_io(fd, order->path);

    if (status == LARDER_OK)
        status = access_grant(order->access, fd, order->path);
    if (status == LARDER_OK)
        status = provide_space(fd, order->path, order->size);
    if (status == LARDER_OK)
        status = put_label(fd, order);
    if (status == LARDER_OK && label_is_cached(fd, order->size))
        return refuse_system(order->path, "keeps the file in memory even with direct I/O");
    return status;
}

/* Crash: no file, or a complete one that no cache uses. Gives AGAIN if the path has been taken. */
static __attribute__((noinline)) enum larder_status make_new(const struct order *order, int *fd)
{
    struct name name;
    struct draft draft;
    enum larder_status status = name_parse(&name, order->path);

    if (status != LARDER_OK)
        return status;
    if ((status = draft_start(&draft, &name, false)) != LARDER_OK)
        error_set("cannot create %s: %m; its folder must exist, and be writable", order->path);
    if (status == LARDER_OK && (status = fill_draft(draft.fd, order)) == LARDER_OK) {
        lock_post(draft.fd, LOCK_ATTACHED, NO_DOMAIN);
        status = draft_link(&draft, &name);
    }
    if (status == LARDER_OK && (*fd = fcntl(draft.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
        status = fail_errno("cannot keep %s open: %m", order->path);
    draft_end(&draft);
    return status == LARDER_EXISTS ? AGAIN : status;
}

/* ---- A file that exists ---- */

/* Orders those who reuse or remove a file. One that is stopped is waited for only for a while. */
static void lock_file(int fd)
{
    struct patience patience = {0};

    while (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && patience_wait(&patience, 0))
        continue;
}

/* A cache that this user may not read counts as having it. */
static __attribute__((noinline)) bool cache_has(const char *path, uint64_t id)
{
    struct header header;
    struct tier_file tier;
    struct stat file;

    if (lstat(path, &file) || !S_ISREG(file.st_mode))
        return path[0] && errno == EACCES;

    int fd = file_open(path, O_RDONLY | O_NOFOLLOW);
    if (fd < 0)
        return errno != ENOENT;

    bool has = provide_read_settings(fd, &header, &tier) && tier.id == id &&
               boot_is_current(&header.boot, fd);
    close(fd);
    return has;
}

static enum larder_status refuse_file(enum larder_status status, const char *path, const char *why)
{
    return fail(status, "%s cannot be a disk tier: %s; name a file that does not exist yet", path,
                why);
}

/*
 * Handles of an earlier cache of this same name may not have noticed its removal, so their locks do
 * not count. Those of an anonymous cache, or of one in another container, are all that shows it.
 */
static enum larder_status check_free(int fd, const struct order *order)
{
    struct label label;

    if (!label_read(fd, &label))
        return fail(LARDER_INVALID,
                    "%s cannot be a disk tier: it exists, and is not a tier file; name another, or "
                    "delete it if it is a damaged one",
                    order->path);
    if ((!label_names(&label, order->cache) && lock_posted(fd, LOCK_ATTACHED)) ||
        cache_has(label.cache, label.id))
        return fail(LARDER_INVALID, "%s is the disk tier of %s; give each cache a file of its own",
                    order->path,
                    label.cache[0] ? label.cache : "an anonymous cache that is in use");
    return LARDER_OK;
}

static enum larder_status check_attributes(const struct stat *file, const struct order *order)
{
    uid_t owner = order->access->owner.user == NO_ID ? geteuid() : order->access->owner.user;
    const char *objection = label_objection(file, owner);

    if (!objection)
        return LARDER_OK;
    return refuse_file(S_ISREG(file->st_mode) || S_ISLNK(file->st_mode) ? LARDER_DENIED
                                                                        : LARDER_INVALID,
                       order->path, objection);
}

/*
 * The file is emptied, not replaced, since its owner may have no right to its folder.
 *
 * Crash: a tier file that no cache uses.
 */
static enum larder_status take_over(int fd, const struct order *order)
{
    struct stat file;

    if (fstat(fd, &file) || !file.st_nlink)
        return AGAIN;

    enum larder_status status = check_attributes(&file, order);
    if (status == LARDER_OK)
        status = check_free(fd, order);
    if (status == LARDER_OK)
        status = put_label(fd, order);
    if (status == LARDER_OK)
        status = cut(fd, order->path, DISK_BLOCK);
    if (status == LARDER_OK)
        status = access_grant(order->access, fd, order->path);
    if (status == LARDER_OK)
        status = provide_space(fd, order->path, order->size);
    if (status == LARDER_OK)
        lock_post(fd, LOCK_ATTACHED, NO_DOMAIN);
    return status;
}

static enum larder_status reuse(const struct stat *file, const struct order *order, int *fd)
{
    enum larder_status status = check_attributes(file, order);

    if (status != LARDER_OK)
        return status;
    if ((*fd = file_open(order->path, O_RDWR | O_NOFOLLOW | O_DIRECT)) < 0)
        return errno == ENOENT   ? AGAIN
               : errno == EINVAL ? refuse_system(order->path, "has no direct I/O")
                                 : fail_errno("cannot open %s: %m", order->path);
    lock_file(*fd);
    status = take_over(*fd, order);
    flock(*fd, LOCK_UN);
    if (status != LARDER_OK)
        close(*fd);
    return status;
}

enum larder_status provide_file(const char *path, uint64_t size, const struct name *cache,
                                const struct file_access *access, uint64_t *id, int *fd)
{
    struct order order = {path, size, .cache = cache, .access = access};
    enum larder_status status = provide_check_system(path);
    struct stat file;

    if (status == LARDER_OK)
        status = AGAIN;
    random_fill(&order.id, sizeof order.id);
    for (unsigned tried = 0; status == AGAIN && tried < ATTEMPTS; tried++)
        status = lstat(path, &file) ? make_new(&order, fd) : reuse(&file, &order, fd);
    if (status == LARDER_OK)
        *id = order.id;
    else
        *fd = -1;
    return status == AGAIN ? refuse_file(LARDER_INVALID, path, "others keep changing it") : status;
}

/* ---- Moving and removing ---- */

/* The tier's file, locked, and its entry in a folder that is held open. */
struct entry {
    int fd, folder;
    const char *base;
};

/*
 * The path is the arena's word, and the caller may be root. With the folder held open, swapping a
 * link into the path after the check cannot lead it to another folder's file.
 */
static bool entry_find(struct entry *entry, const struct tier_file *tier, uid_t owner)
{
    char folder[sizeof tier->path];
    struct stat file, named;
    struct label label;

    *entry = (struct entry){label_open(tier->path, tier->id, owner, true, &file), -1, NULL};
    if (entry->fd < 0)
        return false;
    lock_file(entry->fd);
    entry->base = strrchr(tier->path, '/') + 1;
    entry->folder =
        file_open(dirname(memcpy(folder, tier->path, sizeof folder)), O_PATH | O_DIRECTORY);
    return label_read(entry->fd, &label) && label.id == tier->id &&
           fstatat(entry->folder, entry->base, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           file_same(&file, &named);
}

static void entry_end(const struct entry *entry)
{
    if (entry->folder >= 0)
        close(entry->folder);
    if (entry->fd >= 0) {
        flock(entry->fd, LOCK_UN);
        close(entry->fd);
    }
}

bool provide_move(const struct tier_file *tier, uid_t owner, const char *to)
{
    struct entry entry;
    bool moved = entry_find(&entry, tier, owner) &&
                 rename_at(entry.folder, entry.base, AT_FDCWD, to, RENAME_NOREPLACE) == 0;

    entry_end(&entry);
    return moved;
}

/* Idle handles keep the file open, so it is cut too, which gives its space back at once. */
enum larder_status provide_removal(const struct tier_file *tier, uid_t owner)
{
    enum larder_status status = LARDER_OK;
    struct entry entry;

    if (entry_find(&entry, tier, owner)) {
        FAULT_POINT(disk_unlink);
        if (unlinkat(entry.folder, entry.base, 0))
            status = fail_errno("the disk tier's file %s has been emptied, but cannot be removed: "
                                "%m; remove it with `rm`, as its folder's owner",
                                tier->path);
        cut(entry.fd, tier->path, status == LARDER_OK ? 0 : DISK_BLOCK);
    }
    entry_end(&entry);
    return status;
}
