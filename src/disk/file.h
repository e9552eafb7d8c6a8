/*
 * A handle's descriptor of the tier's file. It is opened when the handle attaches, since a worker
 * may give up its privileges next, and again whenever it is found to be no use.
 */
#ifndef DISK_FILE_H
#define DISK_FILE_H

#include "log/tier.h"

/* A descriptor that is in use. It stays open until disk_file_give(). */
struct disk_file {
    int fd;
    uint64_t id;
    bool shared; /* It is the handle's. Otherwise it was opened for this use alone. */
};

/* Returns false if the file cannot be opened, or is not the arena's. */
bool disk_file_take(struct arena *arena, struct disk_file *file);
void disk_file_give(struct arena *arena, const struct disk_file *file);

/*
 * Is the descriptor still of the arena's whole file? The program may have closed it and reused its
 * number, so ask before each write. A file that has been removed or cut short loses all its values.
 */
bool disk_file_check(struct arena *arena, const struct disk_file *file);

/* Opens the descriptor ahead of need. Returns false if there is a tier, and that fails. */
bool disk_file_prepare(struct arena *arena);

/* Call every second. Closes the descriptor if it is no use, which may give disk space back. */
void disk_file_tend(struct arena *arena);

/* Closes it for good. */
void disk_file_end(struct arena *arena);

/* Copies out the tier's settings, with a path that is sure to be terminated. */
void disk_file_settings(const struct arena *arena, struct tier_file *settings);

/* Why this process could not use the file, as far as can be told without reading it, or NULL. */
const char *disk_file_problem(struct arena *arena, const struct tier_file *settings);

#endif
