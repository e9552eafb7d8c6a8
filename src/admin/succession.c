#include "admin/succession.h"

#include <unistd.h>

#include "arena/file.h"
#include "arena/locks.h"
#include "base/clock.h"

/* Hundreds of workers may be waiting, and must leave CPU time for the rebuilder. */
#define POLL_MAX (25 * MILLISECOND)

/*
 * The id in [from, end) of a posted draft that is still listed, or 0. Unlisted ones were cancelled.
 */
static uint64_t find_rebuild(int folder, int fd, uint64_t from, uint64_t end)
{
    for (uint64_t id; lock_find(fd, LOCK_REBUILD, from, end, &id) && id >= from; from = id + 1) {
        if (draft_progress(folder, id))
            return id;

        uint64_t lower = find_rebuild(folder, fd, from, id);
        if (lower)
            return lower;
    }
    return 0;
}

static uint64_t any_rebuild(int folder, int fd)
{
    return find_rebuild(folder, fd, 0, LOCK_VALUE_END);
}

/* A file of another layout has no `successor` field, and is not written to. */
static bool name_successor(int old, uint64_t id)
{
    FAULT_POINT(succession_name);
    return header_version(old) != LAYOUT_VERSION ||
           pwrite(old, &id, sizeof id, offsetof(struct header, successor)) == sizeof id;
}

static bool is_successor(int old, uint64_t id)
{
    uint64_t named;

    return header_version(old) != LAYOUT_VERSION ||
           (pread(old, &named, sizeof named, offsetof(struct header, successor)) == sizeof named &&
            named == id);
}

enum larder_status succession_begin(const struct draft *draft, int old)
{
    if (!lock_post(old, LOCK_REBUILD, draft->id))
        return fail_errno("cannot lock a byte of the cache's file: %m");
    if (lock_posted(old, LOCK_ATTACHED) || any_rebuild(draft->folder, old))
        return AGAIN;
    if (!name_successor(old, draft->id))
        return fail_errno("cannot write the cache: %m");
    /*
     * An opener that attached after the check above may have cleared `successor` before we set it.
     */
    return lock_posted(old, LOCK_ATTACHED) ? AGAIN : LARDER_OK;
}

enum larder_status succession_commit(struct draft *draft, const struct name *name, int old)
{
    FAULT_POINT(succession_commit);
    if (!lock_post(old, LOCK_SWITCHING, draft->id) || !is_successor(old, draft->id) ||
        !file_has_name(old, name->path))
        return LARDER_CHANGED;

    enum larder_status status = draft_replace(draft, name);
    return status == AGAIN ? LARDER_CHANGED : status;
}

void succession_end(const struct draft *draft, int old)
{
    lock_withdraw(old, LOCK_SWITCHING, draft->id);
    lock_withdraw(old, LOCK_REBUILD, draft->id);
}

void succession_forbid(const struct name *name, int old)
{
    int folder = draft_folder(name);

    lock_post(old, LOCK_ATTACHED, NO_DOMAIN);
    if (folder < 0)
        return;
    for (uint64_t id; (id = any_rebuild(folder, old)) && draft_cancel(folder, id);)
        continue;
    drafts_sweep(folder);
    close(folder);
}

void succession_allow(int old)
{
    lock_withdraw(old, LOCK_ATTACHED, NO_DOMAIN);
}

void succession_announce(const struct draft *draft, int old)
{
    lock_post(old, LOCK_SWITCHING, draft->id);
    name_successor(old, draft->id);
}

enum larder_status succession_replace(struct draft *draft, const struct name *name, int old)
{
    return old < 0 || file_has_name(old, name->path) ? draft_replace(draft, name) : AGAIN;
}

static void sweep(const struct name *name)
{
    int folder = draft_folder(name);

    if (folder >= 0) {
        drafts_sweep(folder);
        close(folder);
    }
}

enum waiting succession_await(const struct name *name, int fd)
{
    if (!lock_posted(fd, LOCK_REBUILD)) {
        /* The first process to attach removes any draft that a dead rebuilder left. */
        if (!lock_posted(fd, LOCK_ATTACHED))
            sweep(name);
        return WAITED_NOT;
    }

    int folder = draft_folder(name);
    uint64_t id = any_rebuild(folder, fd), progress;
    enum waiting waited = id ? WAITED_OUT : WAITED_NOT;
    struct patience patience = {0};

    while (id && (progress = draft_progress(folder, id)) &&
           lock_find(fd, LOCK_REBUILD, id, id + 1, NULL)) {
        if (!patience_wait(&patience, progress)) {
            waited = draft_cancel(folder, id) ? WAITED_OUT : WAITED_IN_VAIN;
            break;
        }
        clock_sleep(MIN(patience.round * MILLISECOND, POLL_MAX));
    }
    if (folder >= 0)
        close(folder);
    return waited;
}

static bool rebuild_under_way(const struct name *name, int fd)
{
    int folder = draft_folder(name);
    bool found = any_rebuild(folder, fd);

    if (folder >= 0)
        close(folder);
    return found;
}

enum larder_status succession_admit(const struct name *name, struct arena *arena,
                                    enum waiting waited)
{
    int fd = arena->liveness.fd;

    if (lock_posted(fd, LOCK_REBUILD)) {
        if (waited != WAITED_IN_VAIN && rebuild_under_way(name, fd))
            return AGAIN;
        word_swap(&arena_header(arena)->successor, 0);
        if (waited == WAITED_IN_VAIN && lock_posted(fd, LOCK_SWITCHING))
            return fail(LARDER_BUSY,
                        "a stopped process is about to put a new file at %s, and only the cache's "
                        "owner can prevent that; resume or kill it",
                        name->path);
    }
    return file_has_name(fd, name->path) ? LARDER_OK : AGAIN;
}

void succession_tidy(const struct name *name, struct arena *arena)
{
    uint64_t *successor = &arena_header(arena)->successor, id = shared_load(successor);

    if (!id || arena->read_only)
        return;

    int fd = liveness_fd(&arena->liveness, NULL);
    if (fd < 0 || lock_find(fd, LOCK_REBUILD, id, id + 1, NULL) ||
        lock_find(fd, LOCK_SWITCHING, id, id + 1, NULL))
        return;
    sweep(name);
    (void)shared_cas(succession_tidy, successor, id, 0);
}
