/* Finding the caches of this machine, and their files. */
#ifndef INSPECT_CACHES_H
#define INSPECT_CACHES_H

#include <bsd/stringlist.h>
#include <stdbool.h>
#include <sys/stat.h>

/*
 * The names in larder_folder(), sorted, and then one name for each anonymous cache that the caller
 * may see, after the process that made it. Free it with sl_free(names, true).
 */
StringList *cache_names(void);

/* The process id in a name such as "pid:1234", or 0 for any other name. */
int cache_process(const char *name);

/* As stat() on a cache's file, even if the cache cannot be opened. Gives false on failure. */
bool cache_file(const char *name, struct stat *file);

/* Whether a process is seen to have a file open or, for NULL, an anonymous cache. */
bool process_holds(int pid, const struct stat *file);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
