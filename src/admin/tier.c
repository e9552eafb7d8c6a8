#include "admin/tier.h"

#include <unistd.h>

#include "base/random.h"
#include "disk/file.h"
#include "disk/keeper.h"
#include "disk/label.h"
#include "disk/provide.h"
#include "policy/state.h"
#include "reclaim/write.h"
#include "store/read.h"
#include "store/scan.h"

/* ---- The stubs ---- */

/* A stub that has expired is read too. That changes its slot, so no stopped touch can revive it. */
bool tier_holds_protected(struct arena *arena, const struct policy *policy, bool only_look)
{
    unsigned char bytes[LARDER_KEY_MAX];
    struct snapshot item;

    for (uint64_t cursor = 0; tier_size(arena) && store_scan(arena, &cursor, true, bytes, &item);)
        if (record_is_stub(&item.record) &&
            !policy_may_evict(policy, item.record.field[FIELD_DEADLINE])) {
            struct key key = key_make(arena, bytes, item.record.key_len);

            if (store_read(arena, &key, only_look, &item) && record_is_stub(&item.record))
                return true;
        }
    return false;
}

static enum larder_status look(struct write *write)
{
    store_look(write);
    return LARDER_OK;
}

static enum larder_status drop_lost_stubs(struct arena *arena)
{
    unsigned char bytes[LARDER_KEY_MAX];
    enum larder_status status = LARDER_OK;
    struct snapshot item;
    struct write write;

    for (uint64_t cursor = 0;
         status == LARDER_OK && store_scan(arena, &cursor, true, bytes, &item);)
        if (record_is_lost(arena, &item.record)) {
            struct key key = key_make(arena, bytes, item.record.key_len);

            status = RUN_WRITE(&write, arena, &key, look(&write));
        }
    return status;
}

/* ---- A live cache. The keeper takes these steps. ---- */

struct change {
    struct arena *arena;
    const struct name *name;
    struct tier_file old;
    uid_t owner;
    int arena_fd;
};

static enum larder_status share_access(int arena_fd, int fd, const char *path)
{
    struct file_access access = {.owner = {NO_ID, NO_ID, false}};

    access_inherit(&access, arena_fd);
    return access_grant(&access, fd, path);
}

/* Crash: a torn path, which no opener accepts, and which the next declaration of it mends. */
static void set_path(struct arena *arena, const char *path)
{
    shared_write(tier_path, tier_of(arena)->file.path, path, strlen(path) + 1);
}

static void set_size(struct arena *arena, uint64_t size)
{
    shared_swap(tier_resize, &tier_of(arena)->file.size, size);
}

/*
 * Stubs past the end would seem live again once the file has grown, and a shrink that was killed,
 * or overtook a spiller, has left some. So growth drops them too, if writes have been there.
 *
 * The file is never shorter than the size. Crash: it is longer, until the next repair.
 */
static enum larder_status resize_file(const struct change *change, int fd, const char *path,
                                      uint64_t size)
{
    enum larder_status status = LARDER_OK;

    if (size < change->old.size) {
        set_size(change->arena, size);
        status = provide_space(fd, path, size);
        drop_lost_stubs(change->arena);
        return status;
    }
    if (size > change->old.size && change->old.filled > change->old.size)
        status = drop_lost_stubs(change->arena);
    if (status == LARDER_OK && (status = provide_space(fd, path, size)) == LARDER_OK)
        set_size(change->arena, size);
    return status;
}

/* Crash: a file that no cache uses, and no tier until the next declaration. */
static enum larder_status turn_off(const struct change *change)
{
    if (!change->old.size)
        return LARDER_OK;
    set_size(change->arena, 0);
    tier_forget(change->arena);

    enum larder_status status = provide_removal(&change->old, change->owner);
    drop_lost_stubs(change->arena);
    return status;
}

/* From now on, a switch that protects keys is the keeper's. One that is under way starts again. */
static void guard_policy(struct arena *arena)
{
    uint64_t *word = &arena_header(arena)->policy, seen;

    do
        seen = shared_load(word);
    while (!shared_cas(tier_guard, word, seen, seen | POLICY_GUARDED));
}

/*
 * A spiller that had the old file has a position from before the ring was last forgotten.
 *
 * Crash: a tier keeps its size throughout, so the next opener that names its file repairs it.
 */
static __attribute__((noinline)) enum larder_status start_anew(const struct change *change,
                                                               const char *path, uint64_t size)
{
    struct arena *arena = change->arena;
    struct tier_file *file = &tier_of(arena)->file;
    struct file_access access = {.owner = {NO_ID, NO_ID, false}};
    unsigned char secret[SECRET_BYTES];
    uint64_t id;
    int fd;

    if (!access_inherit(&access, change->arena_fd))
        return fail(LARDER_DENIED, "this user could not give the disk tier's file the cache's "
                                   "owner and group; run as its owner, or as root");

    enum larder_status status = provide_file(path, size, change->name, &access, &id, &fd);
    if (status != LARDER_OK)
        return status;
    guard_policy(arena);
    tier_forget(arena);
    if (change->old.size)
        provide_removal(&change->old, change->owner);
    random_fill(secret, sizeof secret);
    shared_write(tier_secret, file->secret, secret, sizeof secret);
    set_path(arena, path);
    shared_swap(tier_name, &file->id, id);
    tier_forget(arena);
    tier_write_ends(arena, true);
    set_size(arena, size);
    tier_follow_access(arena); /* A change of mode meanwhile has not found this file. */
    close(fd);
    if (change->old.size)
        drop_lost_stubs(arena);
    return LARDER_OK;
}

static int open_own(const struct change *change, const char *path)
{
    return change->old.size
               ? label_open(path, change->old.id, change->owner, true, &(struct stat){0})
               : -1;
}

/* The path has some other file than the tier's, or none. */
static enum larder_status take_path(const struct change *change, const char *path, uint64_t size,
                                    int *fd)
{
    struct arena *arena = change->arena;

    if ((*fd = open_own(change, change->old.path)) < 0) {
        if (change->old.size && shared_load(&tier_of(arena)->file.filled))
            count_shared(arena, LARDER_STAT_disk_errors, 1);
        return start_anew(change, path, size);
    }
    if (provide_move(&change->old, change->owner, path))
        return LARDER_OK;
    close(*fd);
    *fd = -1;
    if (!tier_holds_protected(arena, &policies[POLICY_NOEVICTION], true))
        return start_anew(change, path, size);
    return fail(LARDER_INVALID,
                "the disk tier's file holds values, and cannot be renamed to %s; move it there "
                "with `mv`, or drop the values with `larder config NAME disk-size off`",
                path);
}

static enum larder_status configure(const struct change *change, const char *path, uint64_t size)
{
    if (size == SETTING_OFF)
        return turn_off(change);
    if (!path && !change->old.size)
        return fail(LARDER_INVALID, "the cache has no disk tier to resize; give its file too");
    size = size ? size : change->old.size ? change->old.size : LARDER_DISK_SIZE_DEFAULT;

    enum larder_status status = path ? provide_check_system(path) : LARDER_OK;
    if (status != LARDER_OK)
        return status;

    int fd = open_own(change, path ? path : change->old.path);
    /* Root would otherwise make a file wherever the cache's owner has written that it should be. */
    if (fd < 0 && !path)
        return fail(LARDER_INVALID,
                    "the disk tier's file %s is missing, or is not this cache's; give the file too",
                    change->old.path);
    if (fd < 0)
        status = take_path(change, path, size, &fd);
    if (fd < 0)
        return status;
    if (path && strcmp(path, change->old.path) != 0) {
        provide_uncache(fd);
        set_path(change->arena, path);
    }
    status = resize_file(change, fd, path ? path : change->old.path, size);
    close(fd);
    return status;
}

enum larder_status tier_configure(struct arena *arena, const struct name *name, const char *path,
                                  uint64_t size, bool waits)
{
    struct stat file;
    struct change change = {arena, name, .arena_fd = liveness_fd(&arena->liveness, &file)};

    if (change.arena_fd < 0)
        return liveness_refuse_closed();

    enum larder_status status = keeper_begin(arena, waits);
    if (status != LARDER_OK)
        return status;
    change.owner = file.st_uid;
    disk_file_settings(arena, &change.old);
    status = configure(&change, path, size);
    keeper_end(arena);
    return status;
}

bool tier_needs_repair(struct arena *arena)
{
    struct disk_file file;
    struct stat found;

    if (!tier_size(arena))
        return false;
    if (!disk_file_take(arena, &file))
        return true;

    bool sound = disk_file_check(arena, &file) && fstat(file.fd, &found) == 0 &&
                 (uint64_t)found.st_size == tier_size(arena);
    disk_file_give(arena, &file);
    return !sound;
}

void tier_follow_access(struct arena *arena)
{
    int arena_fd = liveness_fd(&arena->liveness, NULL);
    struct disk_file file;

    if (arena_fd < 0 || !tier_size(arena) || !disk_file_take(arena, &file))
        return;
    if (disk_file_check(arena, &file))
        share_access(arena_fd, file.fd, "the disk tier's file");
    disk_file_give(arena, &file);
}

/* ---- A new file for the cache ---- */

static enum larder_status keep_file(struct tier_plan *plan, uint64_t size)
{
    if (plan->owner != plan->old_owner && geteuid() != 0)
        return fail(LARDER_DENIED,
                    "the disk tier's file %s cannot pass to another owner; run as its owner, or as "
                    "root",
                    plan->file.path);
    plan->file.size = size;
    return provide_space(plan->fd, plan->file.path, MAX(size, plan->old.size));
}

enum larder_status tier_plan_begin(struct tier_plan *plan, const struct request *request,
                                   const struct file_access *access)
{
    struct tier_file *file = &plan->file;
    uint64_t asked = request->settings[SETTING_DISK_SIZE];
    uint64_t size = asked ? asked : file->size ? file->size : LARDER_DISK_SIZE_DEFAULT;

    plan->old = *file;
    plan->owner = access->owner.user == NO_ID ? geteuid() : access->owner.user;
    if (asked == SETTING_OFF)
        *file = (struct tier_file){0};
    if (asked == SETTING_OFF || (!file->size && !request->disk[0] && !asked))
        return LARDER_OK;
    if (request->disk[0])
        memcpy(file->path, request->disk, sizeof file->path);
    plan->fd = file->size
                   ? label_open(file->path, file->id, plan->old_owner, true, &(struct stat){0})
                   : -1;
    if ((plan->open = plan->fd >= 0))
        return keep_file(plan, size);
    /* As in configure(), no file is made at the old arena's word alone. */
    if (!request->disk[0])
        return asked
                   ? fail(LARDER_INVALID, "the cache has no disk tier to resize; give its file too")
                   : LARDER_OK;

    enum larder_status status =
        provide_file(file->path, size, &request->name, access, &file->id, &plan->fd);
    plan->open = status == LARDER_OK;
    file->size = size;
    file->head = DISK_BLOCK;
    file->filled = 0;
    random_fill(file->secret, sizeof file->secret);
    return status;
}

/* What the old owner has stored must not pass to a new one. */
enum larder_status tier_plan_share(const struct tier_plan *plan, int arena_fd)
{
    const char *path = plan->file.path;
    enum larder_status status = LARDER_OK;

    if (!plan->open)
        return status;
    if (plan->file.id == plan->old.id && plan->owner != plan->old_owner &&
        (status = provide_space(plan->fd, path, DISK_BLOCK)) == LARDER_OK)
        status = provide_space(plan->fd, path, plan->file.size);
    return status == LARDER_OK ? share_access(arena_fd, plan->fd, path) : status;
}

void tier_plan_end(const struct tier_plan *plan, bool made)
{
    bool same = plan->file.id == plan->old.id;
    const struct tier_file *kept = made ? &plan->file : &plan->old;

    if (same && plan->open && plan->file.size != plan->old.size)
        provide_space(plan->fd, kept->path, kept->size);
    else if (!same && made && plan->old.size)
        provide_removal(&plan->old, plan->old_owner);
    else if (!same && !made && plan->open)
        provide_removal(&plan->file, plan->owner);
    if (plan->open)
        close(plan->fd);
}
