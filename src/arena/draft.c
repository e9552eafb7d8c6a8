#include "arena/draft.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "arena/file.h"
#include "arena/locks.h"
#include "arena/memory.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/random.h"
#include "base/rename.h"
#include "base/shared.h"

#define PREFIX ".larder-draft."

struct label {
    char text[40];
};

static struct label entry_of(uint64_t id)
{
    struct label entry;

    snprintf(entry.text, sizeof entry.text, PREFIX "%" PRIx64, id);
    return entry;
}

/* linkat() needs a path even for an unnamed file, and /proc provides one. */
static struct label path_of(int fd)
{
    struct label path;

    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

int draft_folder(const struct name *name)
{
    char path[PATH_MAX];

    return file_open(name_parent(name, path), O_PATH | O_DIRECTORY);
}

static int open_in(int folder, const char *entry, int flags)
{
    return file_off_standard_streams(openat(folder, entry, flags | O_CLOEXEC, 0600));
}

static int open_unlisted(int folder)
{
    int fd = open_in(folder, ".", O_TMPFILE | O_RDWR);
    struct stat file;

    if (fd < 0 || stat(path_of(fd).text, &file) == 0)
        return fd;
    close(fd);
    return -1;
}

enum larder_status draft_start(struct draft *draft, const struct name *name, bool listed)
{
    *draft = (struct draft){.folder = draft_folder(name), .fd = -1};
    random_fill(&draft->id, sizeof draft->id);
    draft->id = draft->id % (LOCK_VALUE_END - 1) + 1;

    if (draft->folder >= 0) {
        drafts_sweep(draft->folder);
        draft->fd = listed ? -1 : open_unlisted(draft->folder);
    }
    if (draft->folder >= 0 && draft->fd < 0) {
        draft->fd = open_in(draft->folder, entry_of(draft->id).text, O_CREAT | O_EXCL | O_RDWR);
        draft->listed = draft->fd >= 0;
    }
    if (draft->fd < 0)
        return fail_errno("cannot create %s: %m; its folder must exist and be writable, on tmpfs "
                          "or a local disk (LARDER_DIR names another)",
                          name->path);
    lock_post(draft->fd, LOCK_DRAFT, 0);
    return LARDER_OK;
}

static bool link_unlisted(const struct draft *draft, int folder, const char *path)
{
    FAULT_POINT(draft_link);
    return linkat(AT_FDCWD, path_of(draft->fd).text, folder, path, AT_SYMLINK_FOLLOW) == 0;
}

static enum larder_status explain_naming(const struct draft *draft, const struct name *name)
{
    if (errno == EEXIST)
        return LARDER_EXISTS;
    if (errno == ENOENT && draft->listed)
        return AGAIN;
    return fail_errno("cannot put a new cache at %s: %m%s", name->path,
                      errno == EPERM ? "; run as the old one's owner, or as root" : "");
}

static enum larder_status rename_to(struct draft *draft, const struct name *name, unsigned flags)
{
    FAULT_POINT(draft_rename);
    if (rename_at(draft->folder, entry_of(draft->id).text, AT_FDCWD, name->path, flags))
        return explain_naming(draft, name);
    draft->listed = false;
    return LARDER_OK;
}

enum larder_status draft_link(struct draft *draft, const struct name *name)
{
    if (draft->listed)
        return rename_to(draft, name, RENAME_NOREPLACE);
    return link_unlisted(draft, AT_FDCWD, name->path) ? LARDER_OK : explain_naming(draft, name);
}

enum larder_status draft_replace(struct draft *draft, const struct name *name)
{
    if (!draft->listed && !link_unlisted(draft, draft->folder, entry_of(draft->id).text))
        return explain_naming(draft, name);
    draft->listed = true;
    return rename_to(draft, name, 0);
}

void draft_end(struct draft *draft)
{
    if (draft->listed)
        unlinkat(draft->folder, entry_of(draft->id).text, 0);
    if (draft->fd >= 0) {
        /* A child forked meanwhile shares the description, and so the lock and the memory. */
        lock_withdraw(draft->fd, LOCK_DRAFT, 0);
        file_retire(draft->fd);
        close(draft->fd);
    }
    if (draft->folder >= 0)
        close(draft->folder);
}

bool draft_touch(const struct draft *draft)
{
    struct stat file;

    futimens(draft->fd, NULL);
    return fstat(draft->fd, &file) == 0 && file.st_nlink > 0;
}

uint64_t draft_progress(int folder, uint64_t id)
{
    struct stat file;

    if (fstatat(folder, entry_of(id).text, &file, AT_SYMLINK_NOFOLLOW))
        return errno != ENOENT;
    return (uint64_t)(file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec + file.st_blocks) | 1;
}

bool draft_cancel(int folder, uint64_t id)
{
    int fd = open_in(folder, entry_of(id).text, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    bool cancelled = unlinkat(folder, entry_of(id).text, 0) == 0 || errno == ENOENT;

    if (fd >= 0) {
        file_retire(fd);
        close(fd);
    }
    return cancelled;
}

/*
 * A draft is unlocked for a moment after it is made. If it is swept then, its maker starts again.
 */
void drafts_sweep(int folder)
{
    int fd = open_in(folder, ".", O_RDONLY | O_DIRECTORY);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);

    if (!entries) {
        if (fd >= 0)
            close(fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        fd = open_in(folder, entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
        if (fd < 0)
            continue;
        if (!lock_posted(fd, LOCK_DRAFT))
            unlinkat(folder, entry->d_name, 0);
        close(fd);
    }
    closedir(entries);
}
