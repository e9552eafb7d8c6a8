/*
 * Notices that a process posts on a cache's file, as read locks on bytes far past its end. Nobody
 * waits on them. They are locks because the kernel takes them down when their holder is gone.
 *
 *   62   61  56 55      0
 *   | 1 | kind | value |       Offsets below 2^62 are the tokens of liveness.h.
 *
 * A lock belongs to an open file description, and lasts while any descriptor or mapping refers to
 * that. So a handle's locks last while it, or a forked copy of it, is open, whatever the program
 * does with its descriptors.
 */
#ifndef ARENA_LOCKS_H
#define ARENA_LOCKS_H

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LOCK_BASE (UINT64_C(1) << 62)
#define LOCK_VALUE_END (UINT64_C(1) << 56)

/* These numbers are part of the file format. */
enum lock_kind {
    LOCK_ATTACHED = 0,  /* A handle that may write is open, in this PID domain (process.h). */
    LOCK_REBUILD = 1,   /* The file is being copied into the draft of this id. */
    LOCK_SWITCHING = 2, /* The draft of this id is about to take the cache's name. */
    LOCK_DRAFT = 3,     /* The file is a draft whose maker is alive. */
    LOCK_DECLARED = 8,  /* Plus an enum setting: an open handle declares a value of this rank. */
};

/* The domain posted by a process that removes or replaces the file without having a handle. */
#define NO_DOMAIN 0

static inline struct flock lock_span(short type, uint64_t start, uint64_t end)
{
    return (struct flock){.l_type = type, .l_start = (off_t)start, .l_len = (off_t)(end - start)};
}

/* Returns false, with errno, if the file system has no such locks. */
bool lock_post(int fd, unsigned kind, uint64_t value);
void lock_withdraw(int fd, unsigned kind, uint64_t value);

/*
 * Has another description posted a value in [from, end)? If so, stores one such value in *found,
 * unless `found` is NULL.
 */
bool lock_find(int fd, unsigned kind, uint64_t from, uint64_t end, uint64_t *found);

static inline bool lock_posted(int fd, unsigned kind)
{
    return lock_find(fd, kind, 0, LOCK_VALUE_END, NULL);
}

/* Is it certain that no description, this one included, has posted the value? */
bool lock_absent(int fd, unsigned kind, uint64_t value);

/* Does any other writable handle, of any release, have the file open? */
bool lock_shows_handle(int fd);

#endif
