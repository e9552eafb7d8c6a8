#include "arena/name.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

#define NAME_LONGEST 200
#define DIGITS "0123456789"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_" DIGITS

const char *name_folder(void)
{
    const char *folder = secure_getenv("LARDER_DIR");

    return folder && *folder ? folder : "/dev/shm";
}

static enum larder_status join(struct name *name, const char *start, const char *middle,
                               const char *end)
{
    char here[PATH_MAX] = "";

    if (start[0] != '/' && !getcwd(here, sizeof here))
        return fail_errno("cannot find the current folder: %m; give an absolute path");
    if (snprintf(name->path, sizeof name->path, "%s%s%s%s%s", here, here[0] ? "/" : "", start,
                 middle, end) >= (int)sizeof name->path)
        return fail(LARDER_INVALID, "the cache's path is over %d bytes; shorten it", PATH_MAX - 1);
    return LARDER_OK;
}

static bool is_anonymous(int folder, const char *entry)
{
    char target[sizeof LARDER_ANONYMOUS_LINK + 1] = "";

    return readlinkat(folder, entry, target, sizeof target - 1) > 0 &&
           strcmp(target, LARDER_ANONYMOUS_LINK) == 0;
}

/* Takes "1234" or "1234:5". /proc lists descriptors in rising order. */
static enum larder_status find_anonymous(struct name *name, const char *text)
{
    int pid_length = (int)strspn(text, DIGITS);
    const char *wanted = text[pid_length] == ':' ? text + pid_length + 1 : text + pid_length;
    char path[32];

    if (pid_length < 1 || pid_length > 10 || wanted[strspn(wanted, DIGITS)])
        return fail(LARDER_INVALID, "\"pid:%.40s\" names no process; write it as pid:1234", text);
    snprintf(path, sizeof path, "/proc/%.*s/fd/", pid_length, text);

    DIR *folder = opendir(path);
    if (!folder && errno == ENOENT)
        return fail(LARDER_NO_CACHE, "there is no process %.*s; see `larder ls`", pid_length, text);
    if (!folder)
        return fail_errno("cannot list %s: %m; run as that process's user, or as root", path);

    struct dirent *entry;
    while ((entry = readdir(folder)))
        if ((!*wanted || strcmp(entry->d_name, wanted) == 0) &&
            is_anonymous(dirfd(folder), entry->d_name))
            break;
    enum larder_status status =
        entry ? join(name, path, entry->d_name, "")
              : fail(LARDER_NO_CACHE, "pid:%.40s has no anonymous cache; see `larder ls`", text);
    closedir(folder);
    return status;
}

static enum larder_status parse(struct name *name, const char *text)
{
    if (!text) {
        *name = (struct name){NAME_ANONYMOUS, .path = "the anonymous cache"};
        return LARDER_OK;
    }
    /* The message does not quote the URL, which may hold a password. */
    if (strstr(text, "://"))
        return fail(LARDER_INVALID, "a URL is not a cache's name, since larder has no server; "
                                    "give a word such as \"pages\"");
    if (strchr(text, '/')) {
        name->form = NAME_PATH;
        return join(name, text, "", "");
    }
    if (strncmp(text, "pid:", 4) == 0) {
        name->form = NAME_PROCESS;
        return find_anonymous(name, text + 4);
    }

    size_t length = strspn(text, NAME_LETTERS);
    if (length < 1 || length > NAME_LONGEST || text[length])
        return fail(LARDER_INVALID,
                    "\"%.60s\" is not a valid cache name; use 1 to %d letters, digits, '.', '-' "
                    "and '_', or a path with a slash",
                    text, NAME_LONGEST);
    name->form = NAME_PLAIN;
    return join(name, name_folder(), "/" LARDER_FILE_PREFIX, text);
}

static struct file_id id_of(const char *path)
{
    struct stat file;

    return stat(path, &file) ? (struct file_id){0} : (struct file_id){file.st_dev, file.st_ino};
}

static struct file_id folder_id(const struct name *name)
{
    char folder[PATH_MAX];

    return id_of(name_parent(name, folder));
}

static bool same_id(struct file_id one, struct file_id other)
{
    return one.device == other.device && one.inode == other.inode;
}

enum larder_status name_parse(struct name *name, const char *text)
{
    enum larder_status status = parse(name, text);

    if (status == LARDER_OK && name_is_in_folder(name)) {
        name->root = id_of("/");
        name->folder = folder_id(name);
    }
    return status;
}

bool name_unreachable(const struct name *name)
{
    return !same_id(name->root, id_of("/")) && !same_id(name->folder, folder_id(name));
}

char *name_parent(const struct name *name, char folder[PATH_MAX])
{
    return dirname(memcpy(folder, name->path, PATH_MAX));
}
