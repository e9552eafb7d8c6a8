#include "inspect/caches.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/fail.h"
#include "cli/units.h"

static int is_numbered(const struct dirent *entry)
{
    return isdigit((unsigned char)entry->d_name[0]);
}

static int is_named_cache(const struct dirent *entry)
{
    return strncmp(entry->d_name, LARDER_FILE_PREFIX, strlen(LARDER_FILE_PREFIX)) == 0;
}

/* A folder's entries, with numbers in rising order. None, with errno set, if it is unreadable. */
static StringList *entries_of(const char *folder, int (*wanted)(const struct dirent *))
{
    StringList *names = allocated(sl_init());
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, wanted, versionsort);
    int error = count < 0 ? errno : 0;

    for (int i = 0; i < count; i++) {
        sl_add(names, allocated(strdup(entries[i]->d_name)));
        free(entries[i]);
    }
    free(entries);
    errno = error;
    return names;
}

static bool is_anonymous_cache(const char *descriptor)
{
    char target[sizeof LARDER_ANONYMOUS_LINK + 1] = "";

    return readlink(descriptor, target, sizeof target - 1) > 0 &&
           strcmp(target, LARDER_ANONYMOUS_LINK) == 0;
}

/* Adds a process's anonymous caches, unless one of its elders has given them a name already. */
static void add_anonymous(StringList *names, StringList *inodes, const char *pid)
{
    StringList *fds = entries_of(label("/proc/%s/fd", pid).text, is_numbered);
    bool first = true;

    for (size_t i = 0; i < fds->sl_cur; i++) {
        struct label path = label("/proc/%s/fd/%s", pid, fds->sl_str[i]);
        struct stat file;

        if (!is_anonymous_cache(path.text) || stat(path.text, &file) != 0)
            continue;
        struct label inode = label("%ju", (uintmax_t)file.st_ino);
        if (!sl_find(inodes, inode.text)) {
            sl_add(inodes, allocated(strdup(inode.text)));
            sl_add(names,
                   first ? formatted("pid:%s", pid) : formatted("pid:%s:%s", pid, fds->sl_str[i]));
        }
        first = false;
    }
    sl_free(fds, true);
}

StringList *cache_names(void)
{
    StringList *names = entries_of(larder_folder(), is_named_cache);

    if (errno)
        fail("cannot read the folder %s: %s; LARDER_DIR names another", larder_folder(),
             strerror(errno));
    for (size_t i = 0; i < names->sl_cur; i++) {
        char *name = names->sl_str[i] + strlen(LARDER_FILE_PREFIX);

        memmove(names->sl_str[i], name, strlen(name) + 1);
    }

    StringList *pids = entries_of("/proc", is_numbered), *inodes = allocated(sl_init());
    for (size_t i = 0; i < pids->sl_cur; i++)
        add_anonymous(names, inodes, pids->sl_str[i]);
    sl_free(pids, true);
    sl_free(inodes, true);
    return names;
}

bool cache_file(const char *name, struct stat *file)
{
    if (strchr(name, '/'))
        return lstat(name, file) == 0;

    char *path = formatted("%s/" LARDER_FILE_PREFIX "%s", larder_folder(), name);
    bool exists = lstat(path, file) == 0;
    free(path);
    return exists;
}

bool process_holds(int pid, const struct stat *file)
{
    StringList *fds = entries_of(label("/proc/%d/fd", pid).text, is_numbered);
    bool holds = false;

    for (size_t i = 0; i < fds->sl_cur && !holds; i++) {
        struct label path = label("/proc/%d/fd/%s", pid, fds->sl_str[i]);
        struct stat held;

        if (file)
            holds = stat(path.text, &held) == 0 && same_file(&held, file);
        else
            holds = is_anonymous_cache(path.text);
    }
    sl_free(fds, true);
    return holds;
}
