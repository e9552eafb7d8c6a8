/* Recognising a tier file. Its first block is a label, which says whose it is. */
#ifndef DISK_LABEL_H
#define DISK_LABEL_H

#include "arena/name.h"
#include "log/tier.h"

struct label {
    char magic[16];
    uint64_t id;

    /* Where to look for the cache that has this id. Empty if it is anonymous, or has a longer path.
     */
    struct file_id folder;
    char cache[LARDER_DISK_PATH_MAX + 1];
};

/* Returns false unless the file starts with a label. The descriptor has O_DIRECT. */
bool label_read(int fd, struct label *label);

/* On failure, returns false and sets errno. */
bool label_write(int fd, uint64_t id, const struct name *cache);

/* Is the label that of a cache, past or present, at this very name? */
bool label_names(const struct label *label, const struct name *cache);

/* Why a file with these attributes cannot be the tier of this owner's cache, or NULL. */
const char *label_objection(const struct stat *file, uid_t owner);

/*
 * Opens a tier file for direct I/O, if it is no link, has this owner and carries this id. Otherwise
 * returns -1, with errno EMEDIUMTYPE if only the label is amiss. A descriptor for writing shows
 * others that the file is in use.
 */
int label_open(const char *path, uint64_t id, uid_t owner, bool writable, struct stat *file);

#endif
