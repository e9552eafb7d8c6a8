/* Making, resizing, moving and removing a tier's file. */
#ifndef DISK_PROVIDE_H
#define DISK_PROVIDE_H

#include "arena/access.h"
#include "arena/name.h"
#include "log/tier.h"

/*
 * Makes a tier file of this size, with a new id. A file that is at the path already is reused if it
 * is a tier file of this owner's that no live cache uses, and is otherwise left alone. On success,
 * *fd is open, and shows others that the file is in use.
 */
enum larder_status provide_file(const char *path, uint64_t size, const struct name *cache,
                                const struct file_access *access, uint64_t *id, int *fd);

/* Refuses a path whose file system is in memory. */
enum larder_status provide_check_system(const char *path);

/* Takes a file out of the page cache. */
void provide_uncache(int fd);

/* Gives a file this length, all of it allocated. On failure, it is no longer than it was. */
enum larder_status provide_space(int fd, const char *path, uint64_t size);

/* Renames the tier's file, unless the new path is taken or is on another file system. */
bool provide_move(const struct tier_file *tier, uid_t owner, const char *to);

/* Removes the tier's file. Any other file at its path is left alone, which is no error. */
enum larder_status provide_removal(const struct tier_file *tier, uid_t owner);

/* Reads the tier's settings from an arena's file, without mapping it. False if it has no tier. */
bool provide_read_settings(int arena_fd, struct header *header, struct tier_file *tier);

#endif
