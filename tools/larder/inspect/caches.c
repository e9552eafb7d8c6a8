#include "inspect/caches.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/buffer.h"
#include "cli/open.h"
#include "cli/units.h"
#include "inspect/process.h"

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

/* A process's descriptor of an anonymous cache. */
struct holder {
    ino_t inode;
    struct label name;
    uint64_t started;
    int own_id;
    bool inherited; /* Its parent has the same file at the same descriptor. */
};

struct holders {
    struct buffer memory;
    size_t count;
};

static bool anonymous_file(int pid, const char *fd, struct stat *file)
{
    struct label path = label("/proc/%d/fd/%s", pid, fd);

    return is_anonymous_cache(path.text) && stat(path.text, file) == 0;
}

static void add_holders(struct holders *holders, int pid)
{
    StringList *fds = entries_of(label("/proc/%d/fd", pid).text, is_numbered);
    bool first = true;

    for (size_t i = 0; i < fds->sl_cur; i++) {
        const char *fd = fds->sl_str[i];
        struct stat file, parents;
        struct process process;

        if (!anonymous_file(pid, fd, &file) || !process_describe(pid, &process))
            continue;
        buffer_reserve(&holders->memory, (holders->count + 1) * sizeof(struct holder));
        ((struct holder *)holders->memory.bytes)[holders->count++] = (struct holder){
            .inode = file.st_ino,
            .name = first ? label("pid:%d", pid) : label("pid:%d:%s", pid, fd),
            .started = process.started,
            .own_id = process.own_id,
            .inherited = anonymous_file(process.parent, fd, &parents) && same_file(&parents, &file),
        };
        first = false;
    }
    sl_free(fds, true);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Sorts by cache, then by start time, oldest first. Pids wrap, so they do not show age. */
static int compare_holders(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;

    if (a->inode != b->inode)
        return ORDER(a->inode, b->inode);
    if (a->inherited != b->inherited)
        return ORDER(a->inherited, b->inherited);
    if (a->started != b->started)
        return ORDER(a->started, b->started);
    return strverscmp(a->name.text, b->name.text);
}

static int64_t creator_of(const char *name)
{
    struct larder_info info = {0};
    struct larder *cache;

    if (try_to_look(name, &cache) == LARDER_OK)
        larder_info(cache, &info);
    larder_close(cache);
    return info.creator;
}

/*
 * Picks the process whose pid names an anonymous cache: its creator, or else its oldest holder,
 * since a master that daemonizes leaves the cache to a child. A worker may later reuse the
 * creator's pid, so a holder that inherited the descriptor is not taken for the creator.
 */
static const struct holder *naming_holder(const struct holder *oldest, const struct holder *end)
{
    int64_t creator = creator_of(oldest->name.text);

    for (const struct holder *holder = oldest; holder < end; holder++)
        if (!holder->inherited && holder->own_id == creator)
            return holder;
    return oldest;
}

static void add_anonymous(StringList *names)
{
    StringList *pids = entries_of("/proc", is_numbered);
    struct holders holders = {0};

    buffer_reserve(&holders.memory, sizeof(struct holder));
    for (size_t i = 0; i < pids->sl_cur; i++)
        add_holders(&holders, (int)strtol(pids->sl_str[i], NULL, 10));
    sl_free(pids, true);

    struct holder *all = (struct holder *)holders.memory.bytes, *end = all + holders.count;
    qsort(all, holders.count, sizeof *all, compare_holders);
    for (const struct holder *oldest = all, *next = all; oldest < end; oldest = next) {
        while (next < end && next->inode == oldest->inode)
            next++;
        sl_add(names, formatted("%s", naming_holder(oldest, next)->name.text));
    }
    free(all);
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
    add_anonymous(names);
    return names;
}

int cache_process(const char *name)
{
    if (strncmp(name, "pid:", strlen("pid:")) != 0 || strchr(name, '/'))
        return 0;
    return (int)strtol(name + strlen("pid:"), NULL, 10);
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
