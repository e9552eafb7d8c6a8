/* A cache's file as a whole: finding it by name, and retiring it once it has lost the name. */
#ifndef ARENA_FILE_H
#define ARENA_FILE_H

#include <fcntl.h>
#include <sys/stat.h>

#include "arena/name.h"

/* A stray write to a closed standard stream must not land in the cache. Passes -1 on. */
int file_off_standard_streams(int fd);

/* open(2) for a file that may be a cache, or anything else that someone has put there. */
int file_open(const char *path, int flags);

/* Opens a regular file, never through a symbolic link. Takes O_RDONLY or O_RDWR. */
enum larder_status file_find(const struct name *name, int access, int *fd, struct stat *file);

static inline bool file_same(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* Does the path lead to this open file? */
bool file_has_name(int fd, const char *path);

/*
 * If a file of this layout has no name left, sends its users on and frees its memory. A call that is
 * under way allocates again the pages that it touches, so its process repeats this on leaving.
 */
void file_retire(int fd);

#endif
