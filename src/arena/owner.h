/* Who owns a new file, and whose files to trust: anyone can create a file in /dev/shm. */
#ifndef ARENA_OWNER_H
#define ARENA_OWNER_H

#include <larder.h>
#include <sys/stat.h>
#include <sys/types.h>

#define NO_ID ((id_t)-1)

struct owner {
    uid_t user;  /* Or NO_ID. */
    gid_t group; /* Or NO_ID. */
    bool anyone;
};

/* Parses larder_options.owner. */
enum larder_status owner_parse(struct owner *owner, const char *text);

/* Accepts a file owned by the caller, by root, or by `owner`. `file` is fstat(fd). */
enum larder_status owner_accept(const struct owner *owner, int fd, const struct stat *file,
                                const char *path);

/* Explains an open() that failed for lack of permission. */
enum larder_status owner_refuse(const struct stat *file, const char *path);

#endif
