#include "cli/outfile.h"

#include <bsd/stdlib.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/open.h"
#include "cli/relay.h"
#include "cli/units.h"

/* The name that the file has until it is renamed. With O_TMPFILE, that is only for a moment. */
static char *draft;

static void remove_draft(void)
{
    if (draft)
        unlink(draft);
}

static _Noreturn void cannot_write(const char *name)
{
    fail("%s cannot be written: %s", name, strerror(errno));
}

static char *beside(const char *path, const char *name)
{
    char *copy = allocated(strdup(path)), *result = formatted("%s/%s", dirname(copy), name);

    free(copy);
    return result;
}

static char *draft_name(const char *path)
{
    return beside(path, label(".larder-%08x%08x", arc4random(), arc4random()).text);
}

static int open_draft(const char *path)
{
    char *folder = beside(path, ".");
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

    free(folder);
    atexit(remove_draft);
    if (fd < 0 && errno == EOPNOTSUPP) { /* As on NFS. */
        draft = draft_name(path);
        fd = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    }
    return fd;
}

/* Resolves symbolic links, so that their target is replaced and the links stay. */
static char *file_to_replace(const char *path)
{
    char *real = realpath(path, NULL);
    struct larder *cache;

    if (!real)
        cannot_write(path);
    if (try_to_look(real, &cache) == LARDER_OK)
        fail("%s is a cache, and would be lost; name another file", path);
    return real;
}

struct outfile outfile_open(const char *path)
{
    struct outfile out = {.fd = STDOUT_FILENO, .name = "standard output"};
    struct stat old;

    if (strcmp(path, "-") != 0) {
        if (stat(path, &old) == 0)
            out.path = S_ISREG(old.st_mode) ? file_to_replace(path) : NULL;
        else if (errno == ENOENT)
            out.path = allocated(strdup(path));
        else
            cannot_write(path);
        out.name = path;
        out.fd = out.path ? open_draft(out.path) : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        if (out.fd < 0)
            cannot_write(path);
    }
    if (isatty(out.fd))
        fail("this output is not for a terminal; name a file, or redirect it");
    out.file = relay_open(out.fd);
    return out;
}

static bool put_in_place(int fd, const char *path)
{
    if (fsync(fd) != 0)
        return false;
    if (!draft) { /* linkat() cannot replace a file, so link to a temporary name and rename. */
        draft = draft_name(path);
        if (linkat(AT_FDCWD, label("/proc/self/fd/%d", fd).text, AT_FDCWD, draft,
                   AT_SYMLINK_FOLLOW) != 0)
            return false;
    }
    if (rename(draft, path) != 0)
        return false;
    free(draft);
    draft = NULL;
    return true;
}

/* Best effort: a folder may be writable and yet not readable. */
static void sync_folder(const char *path)
{
    char *folder = beside(path, ".");
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(folder);
}

void outfile_commit(struct outfile *out)
{
    if (fclose(out->file) != 0 || (out->path && !put_in_place(out->fd, out->path)))
        cannot_write(out->name);
    if (out->path)
        sync_folder(out->path);
    if (out->fd != STDOUT_FILENO)
        close(out->fd);
    free(out->path);
}

FILE *spool_open(void)
{
    /* /tmp is often in memory, and a dump is as large as its cache. */
    const char *chosen = getenv("TMPDIR"), *folder = chosen && *chosen ? chosen : "/var/tmp";
    char *path = formatted("%s/larder-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0)
        fail("cannot spool the input in %s: %s; TMPDIR names another folder", folder,
             strerror(errno));
    unlink(path);
    free(path);
    return allocated(fdopen(fd, "w+"));
}
