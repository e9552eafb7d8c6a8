/* From a cache's name to its file. */
#ifndef ARENA_NAME_H
#define ARENA_NAME_H

#include <larder.h>
#include <limits.h>

struct file_id {
    uint64_t device, inode; /* Zeros if there is no such file. */
};

struct name {
    enum { NAME_PLAIN, NAME_PATH, NAME_ANONYMOUS, NAME_PROCESS } form;
    char path[PATH_MAX]; /* Absolute, to survive chdir(). For an anonymous cache, a description. */
    struct file_id root, folder; /* "/" and the cache's folder, when the name was parsed. */
};

/* Is it a file that can be removed, replaced and opened again? */
static inline bool name_is_in_folder(const struct name *name)
{
    return name->form == NAME_PLAIN || name->form == NAME_PATH;
}

const char *name_folder(void);

/* Parses a name as larder_open() accepts it. */
enum larder_status name_parse(struct name *name, const char *text);

/* Has this process changed its root, so that the path now leads to another folder or none? */
bool name_unreachable(const struct name *name);

/* The folder of a plain name or a path. */
char *name_parent(const struct name *name, char folder[PATH_MAX]);

#endif
