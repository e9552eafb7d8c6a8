/*
 * Threads share the descriptor, and none waits for another. Its state counts its users:
 *
 *   63     3    2      1      0
 *   | users | stale | open | locked |
 *
 * Only a thread that finds no users may lock it, to close or replace it. So a number is never
 * closed under a write, which could then land in whatever file got that number next. A thread that
 * cannot use or replace the descriptor opens one of its own.
 */
#include "disk/file.h"

#include <unistd.h>

#include "arena/file.h"
#include "counters/counters.h"
#include "disk/label.h"

#define LOCKED UINT64_C(1)
#define OPEN UINT64_C(2)
#define STALE UINT64_C(4)
#define USER UINT64_C(8)

static uint64_t id_of(const struct arena *arena)
{
    return shared_acquire(&tier_of(arena)->file.id);
}

void disk_file_settings(const struct arena *arena, struct tier_file *settings)
{
    shared_read(settings, &tier_of(arena)->file, sizeof *settings);
    settings->path[LARDER_DISK_PATH_MAX] = '\0';
}

/* The last known owner serves once the program has closed the arena's descriptor. */
static bool owner_of(struct arena *arena, uid_t *owner)
{
    struct tier_handle *handle = &arena->tier;
    struct stat file;

    if (liveness_fd(&arena->liveness, &file) >= 0) {
        uatomic_set(&handle->owner, file.st_uid);
        uatomic_store(&handle->knows_owner, true, CMM_RELEASE);
    }
    if (!uatomic_load(&handle->knows_owner, CMM_ACQUIRE))
        return false;
    *owner = uatomic_read(&handle->owner);
    return true;
}

static bool is_ours(const struct tier_handle *handle, struct stat *file)
{
    return fstat(handle->fd, file) == 0 && file->st_dev == handle->device &&
           file->st_ino == handle->inode;
}

/* Closes the descriptor, and leaves the state locked. Returns false if it has users. */
static bool lock_and_close(struct tier_handle *handle)
{
    uint64_t state = uatomic_read(&handle->state);
    struct stat file;

    if (state >= USER || state & LOCKED || !word_cas(&handle->state, state, LOCKED))
        return false;
    if (state & OPEN && is_ours(handle, &file))
        close(handle->fd);
    return true;
}

static bool share(struct tier_handle *handle, struct disk_file *file)
{
    for (;;) {
        uint64_t state = uatomic_read(&handle->state);

        if (state % USER != OPEN)
            return false;
        if (word_cas(&handle->state, state, state + USER))
            break;
    }
    *file = (struct disk_file){handle->fd, handle->id, true};
    return true;
}

/* Those who only inspect must not wait for the disk, so they learn of its label from openers. */
static void note_label(const struct arena *arena, const struct disk_file *file,
                       const struct stat *found)
{
    uint64_t *note = &tier_of(arena)->unrecognised;

    if (file->fd < 0 && errno == EMEDIUMTYPE)
        uatomic_set(note, file->id ^ found->st_ino);
    else if (file->fd >= 0 && uatomic_read(note))
        uatomic_set(note, 0);
}

/* Not inlined, to keep its buffers off the stack of a call that has a descriptor. */
static __attribute__((noinline)) bool open_anew(struct arena *arena, struct disk_file *file)
{
    struct tier_handle *handle = &arena->tier;
    struct tier_file settings;
    struct stat found;
    uid_t owner;

    disk_file_settings(arena, &settings);
    if (!settings.size || !owner_of(arena, &owner))
        return false;
    *file =
        (struct disk_file){label_open(settings.path, settings.id, owner, !arena->read_only, &found),
                           settings.id, false};
    if (!arena->read_only)
        note_label(arena, file, &found);
    if (file->fd >= 0 && lock_and_close(handle)) {
        handle->fd = file->fd;
        handle->id = file->id;
        handle->device = found.st_dev;
        handle->inode = found.st_ino;
        file->shared = true;
        uatomic_store(&handle->state, OPEN | USER, CMM_RELEASE);
    }
    return file->fd >= 0;
}

bool disk_file_take(struct arena *arena, struct disk_file *file)
{
    if (caa_likely(share(&arena->tier, file))) {
        if (caa_likely(file->id == id_of(arena)))
            return true;
        disk_file_give(arena, file);
    }
    return open_anew(arena, file);
}

void disk_file_give(struct arena *arena, const struct disk_file *file)
{
    if (file->shared)
        word_add(&arena->tier.state, -USER);
    else
        close(file->fd);
}

/* A resize makes the file longer before the size, and shorter after it. */
bool disk_file_check(struct arena *arena, const struct disk_file *file)
{
    uint64_t size = tier_size(arena);
    struct stat found;
    bool sound = size &&
                 (file->shared ? is_ours(&arena->tier, &found) : !fstat(file->fd, &found)) &&
                 file->id == id_of(arena);

    if (sound && (!found.st_nlink || (uint64_t)found.st_size < MIN(size, tier_size(arena)))) {
        sound = false;
        if (!arena->read_only && !arena_retired(arena) &&
            shared_load(&tier_of(arena)->file.filled)) {
            tier_forget(arena);
            count_shared(arena, LARDER_STAT_disk_errors, 1);
        }
    }
    if (!sound && file->shared)
        uatomic_or(&arena->tier.state, STALE);
    return sound;
}

bool disk_file_prepare(struct arena *arena)
{
    struct disk_file file;

    if (!tier_size(arena))
        return true;
    if (!disk_file_take(arena, &file))
        return false;
    disk_file_give(arena, &file);
    return true;
}

void disk_file_tend(struct arena *arena)
{
    struct disk_file file;

    if (share(&arena->tier, &file)) {
        disk_file_check(arena, &file);
        disk_file_give(arena, &file);
    }
    if (uatomic_read(&arena->tier.state) & STALE)
        disk_file_end(arena);
}

void disk_file_end(struct arena *arena)
{
    if (lock_and_close(&arena->tier))
        uatomic_store(&arena->tier.state, 0, CMM_RELEASE);
}

const char *disk_file_problem(struct arena *arena, const struct tier_file *settings)
{
    struct stat file;
    uid_t owner;

    if (lstat(settings->path, &file))
        return errno == EACCES ? "this user may not look in its folder" : "it is missing";
    if (owner_of(arena, &owner) && label_objection(&file, owner))
        return label_objection(&file, owner);
    if ((uint64_t)file.st_size < MIN(settings->size, tier_size(arena)))
        return "it has been cut short";
    if (uatomic_read(&tier_of(arena)->unrecognised) == (settings->id ^ file.st_ino))
        return "it is damaged, or another file has taken its place";
    return faccessat(AT_FDCWD, settings->path, R_OK, AT_EACCESS) ? "this user may not read it"
                                                                 : NULL;
}
