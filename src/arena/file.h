/* Finding a cache's file by name, and retiring the file once it has been unlinked. */
#ifndef ARENA_FILE_H
#define ARENA_FILE_H

#include <fcntl.h>
#include <sys/stat.h>

#include "arena/name.h"

/*
 * Moves fd above 2, so that a stray write to a closed standard stream cannot land in the cache.
 * Returns -1 for -1.
 */
int file_off_standard_streams(int fd);

/* open(2) for an untrusted path: it does not block on a FIFO or adopt a terminal. */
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
 * If a file of this layout has been unlinked, marks it retired, so that its handles reopen the
 * name, and frees its memory. A call that is under way allocates the pages that it touches again,
 * so each process repeats this when it leaves the arena.
 */
void file_retire(int fd);

#endif
