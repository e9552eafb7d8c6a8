/* The life of a cache's file: creating, attaching, replacing and removing it. */
#ifndef ARENA_FILE_H
#define ARENA_FILE_H

#include "arena/arena.h"
#include "arena/name.h"
#include "arena/owner.h"

/* A name and its options, checked. A handle keeps this in order to follow the name. */
struct request {
    struct name name;
    struct owner owner;
    uint64_t settings[SETTING_COUNT];
    uint64_t events_size;
    enum larder_creation creation;
    bool read_only;
    void (*format)(struct arena *arena); /* Prepares the rooms of an arena that none can see yet. */
};

/* As larder_open(), but applies no declaration to an arena that exists. */
enum larder_status file_open(const struct request *request, struct arena **arena);

/* As larder_remove(). */
enum larder_status file_remove(const struct name *name);

/*
 * Should a handle open its name again? Retires the arena if the file has been removed behind the
 * library's back, so that every other handle knows at once.
 */
bool file_superseded(const struct name *name, struct arena *arena);

/* ---- Among the file's own sources ---- */

/* Opens a regular file, never through a symbolic link. Takes O_RDONLY or O_RDWR. */
enum larder_status file_find(const struct name *name, int access, int *fd, struct stat *file);

/* Builds a whole arena in a file that has no name. */
enum larder_status file_build(const struct request *request, struct arena **arena);

/* Gives a built arena its name, or LARDER_EXISTS. */
enum larder_status file_link(const struct name *name, const struct arena *arena);

/* Takes the name from whatever has it. Gives in *fd what to pass to file_retire() afterwards. */
enum larder_status file_unlink(const struct name *name, int *fd);

/* If the file has no name left, sends its users on and frees its memory. */
void file_retire(int fd);

/* A stray write to a closed standard stream must not land in the cache. */
int file_off_standard_streams(int fd);

#endif
