#include "admin/upgrade.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "admin/create.h"
#include "admin/rebuild.h"
#include "admin/succession.h"
#include "arena/locks.h"
#include "base/clock.h"
#include "policy/policy.h"

#define IDS_SHOWN 8

/* Extra size to try in order, in 32nds, until the items of a completely full cache fit. */
static const unsigned slack[] = {0, 1, 4, 16, 32};

/* Not inlined, so that its large struct of settings is off the stack during the copy. */
static __attribute__((noinline)) void inherit(struct blueprint *blueprint,
                                              const struct layout1 *old)
{
    uint64_t *settings = blueprint->settings, *applied = blueprint->declarations.applied;
    struct layout1_settings its;

    layout1_describe(old, &its);
    settings[SETTING_SIZE] = its.size;
    settings[SETTING_POLICY] = its.policy + 1;
    settings[SETTING_EVENTS] = setting_from(its.events_size);
    settings[SETTING_COMPRESS] = setting_from(its.compress_above);
    applied[SETTING_SIZE] = its.declared[LAYOUT1_SIZE];
    applied[SETTING_POLICY] = its.declared[LAYOUT1_POLICY];
    applied[SETTING_EVENTS] = its.events_size;
    applied[SETTING_COMPRESS] = its.declared[LAYOUT1_COMPRESS];
    applied[SETTING_MODE] = its.declared[LAYOUT1_MODE];
    blueprint->sampling = its.sampling;
    blueprint->followed = its.followed;
    blueprint->upstream = its.upstream;
    blueprint->minted = its.minted;
}

enum larder_status upgrade_inherit(struct blueprint *blueprint, int fd)
{
    struct layout1 *old;
    enum larder_status status = layout1_open(fd, "the cache", &old);

    if (status != LARDER_OK)
        return status;
    inherit(blueprint, old);
    layout1_close(old);
    return LARDER_OK;
}

/*
 * Returns LARDER_OK if the old file's items are still valid, AGAIN if it has been retired, or
 * OUTDATED.
 */
static __attribute__((noinline)) enum larder_status validity(const struct layout1 *old, int fd)
{
    struct layout1_settings its;
    struct boot boot = {0};

    layout1_describe(old, &its);
    memcpy(boot.id, its.boot, sizeof boot.id);
    return its.retired ? AGAIN : boot_is_current(&boot, fd) ? LARDER_OK : OUTDATED;
}

/* Writers of 0.1.0 hold tokens as ours do. */
static enum larder_status refuse_if_attached(const struct name *name, int fd)
{
    char list[IDS_SHOWN * 10 + 8], *end = list;
    struct liveness liveness;
    int32_t ids[IDS_SHOWN];
    size_t count;

    liveness_start(&liveness, fd, NULL);

    enum larder_status status = liveness_list(&liveness, ids, IDS_SHOWN, &count);
    if (status != LARDER_OK || !count)
        return status;
    for (size_t i = 0; i < MIN(count, IDS_SHOWN); i++)
        end += sprintf(end, "%s%d", i ? ", " : "", ids[i]);
    return fail(LARDER_INCOMPATIBLE,
                "%s is a cache of larder 0.1.0, and process%s %s%s of that release still use%s it; "
                "stop them all, and the next open upgrades it with all its items",
                name->path, count > 1 ? "es" : "", list, count > IDS_SHOWN ? " and more" : "",
                count > 1 ? "" : "s");
}

/*
 * A write lock on every token keeps 0.1.0 from attaching. Failure is ignored, since a stopped
 * rebuilder may hold the lock.
 */
static void lock_tokens(int fd, short type)
{
    struct flock lock = lock_span(type, 0, LOCK_BASE);

    fcntl(fd, F_OFD_SETLK, &lock);
}

static void enlarge(struct blueprint *blueprint, unsigned thirty_seconds)
{
    uint64_t *size = &blueprint->settings[SETTING_SIZE];

    *size = MIN(*size + *size / 32 * thirty_seconds, LARDER_SIZE_MAX);
}

static enum larder_status copy_all_items(struct rebuilding *job, unsigned thirty_seconds)
{
    struct layout1 *old;
    enum larder_status status = layout1_open(job->old, job->name->path, &old);

    if (status != LARDER_OK)
        return status;

    uint64_t version = layout1_version(old);
    inherit(job->blueprint, old);
    layout1_stats(old, &job->blueprint->counters);
    enlarge(job->blueprint, thirty_seconds);
    status = rebuilding_build(job);
    if (status == LARDER_OK)
        status = copy_from_layout1(old, &job->copy);
    if (status == LARDER_OK)
        status = refuse_if_attached(job->name, job->old);
    if (status == LARDER_OK && layout1_version(old) != version)
        status = AGAIN;
    layout1_close(old);
    return status;
}

static enum larder_status rebuild_with_slack(const struct name *name, int fd,
                                             unsigned thirty_seconds)
{
    struct rebuilding job;
    enum larder_status status = rebuilding_begin(&job, name, fd);

    if (status == LARDER_OK) {
        lock_tokens(fd, F_WRLCK);
        status = refuse_if_attached(name, fd);
    }
    if (status == LARDER_OK)
        status = copy_all_items(&job, thirty_seconds);
    status = rebuilding_end(&job, status);
    lock_tokens(fd, F_UNLCK);
    return status;
}

static enum larder_status explain(const struct name *name, enum larder_status status)
{
    char cause[256];

    if (status == LARDER_OK || status == AGAIN || status == LARDER_CHANGED)
        return AGAIN;
    if (status == LARDER_INCOMPATIBLE || status == LARDER_CORRUPT)
        return status;
    snprintf(cause, sizeof cause, "%.*s", (int)strcspn(error_message(), ";"), error_message());
    return fail(LARDER_INCOMPATIBLE,
                "%s is a cache of larder 0.1.0, and copying it into a second file failed: %s; %s, "
                "or carry the items over with `larder dump`, `larder rm` and `larder restore`",
                name->path, cause,
                status == LARDER_NO_MEMORY ? "make room for both"
                                           : "run `larder apply` on it as root");
}

/*
 * Waits for another process to replace the file, which cannot be used meanwhile. It waits as long
 * as for a creator of this size.
 */
static enum larder_status await_replacer(const struct name *name, int fd)
{
    struct stat file = {0};

    fstat(fd, &file);
    for (uint64_t give_up = creation_deadline((uint64_t)file.st_size); clock_now() < give_up;
         clock_sleep(10 * MILLISECOND))
        if (!lock_posted(fd, LOCK_ATTACHED))
            return AGAIN;
    return fail(
        LARDER_BUSY,
        "another process is replacing %s; try again, or if it is stopped, resume or kill it",
        name->path);
}

enum larder_status upgrade(const struct name *name, int fd)
{
    struct layout1 *old;
    enum larder_status status = layout1_open(fd, name->path, &old);

    if (status != LARDER_OK)
        return status;
    status = validity(old, fd);
    layout1_close(old);
    if (status != LARDER_OK)
        return status;

    if (lock_posted(fd, LOCK_ATTACHED))
        return await_replacer(name, fd);

    enum waiting waited = succession_await(name, fd);
    if (waited == WAITED_IN_VAIN)
        return explain(name, fail(LARDER_DENIED, "another user's process stopped while it did so"));
    if (waited == WAITED_OUT)
        return AGAIN;

    status = refuse_if_attached(name, fd);
    if (status != LARDER_OK)
        return status;
    status = LARDER_FULL;
    for (size_t try = 0; status == LARDER_FULL && try < sizeof slack / sizeof *slack; try++)
        status = rebuild_with_slack(name, fd, slack[try]);
    return explain(name, status);
}

/* ---- For read-only handles ---- */

static enum larder_status make_arena(struct legacy *legacy, const char *path, int fd,
                                     bool with_keys, struct arena *arena)
{
    struct blueprint *blueprint = blueprint_new();

    if (!blueprint) {
        close(fd);
        return LARDER_NO_MEMORY;
    }
    /* Doubling the size is free: private memory costs only the pages that are touched. */
    if (with_keys) {
        inherit(blueprint, legacy->file);
        enlarge(blueprint, 32);
        blueprint->followed = false;
    } else {
        blueprint->settings[SETTING_SIZE] = LARDER_SIZE_MIN;
    }

    enum larder_status status = cache_create_private(blueprint, fd, path, arena);
    free(blueprint);
    return status;
}

enum larder_status legacy_open(struct legacy *legacy, const struct request *request, int fd,
                               bool with_keys, struct arena *arena)
{
    const char *path = name_is_in_folder(&request->name) ? request->name.path : NULL;
    enum larder_status status = layout1_open(fd, request->name.path, &legacy->file);
    enum larder_status valid = status == LARDER_OK ? validity(legacy->file, fd) : status;

    if (status == LARDER_OK && !(request->flags & LARDER_OPEN_SNAPSHOT))
        status = refuse_if_attached(&request->name, fd);
    if (status != LARDER_OK || valid == AGAIN) {
        close(fd);
        return status == LARDER_OK ? AGAIN : status;
    }

    legacy->version = layout1_version(legacy->file);
    legacy->copied = with_keys;
    status = make_arena(legacy, path, fd, with_keys, arena);
    if (status == LARDER_OK && with_keys && valid != OUTDATED)
        status = copy_from_layout1(legacy->file, &(struct copy){.to = arena});
    arena->read_only = true;
    if (status == LARDER_OK)
        liveness_join_privately(&arena->liveness, false);
    return status == LARDER_CHANGED ? AGAIN : status;
}

void legacy_close(struct legacy *legacy)
{
    if (legacy->file)
        layout1_close(legacy->file);
    *legacy = (struct legacy){0};
}

bool legacy_changed(const struct legacy *legacy)
{
    return legacy->copied && layout1_version(legacy->file) != legacy->version;
}

void legacy_describe(const struct legacy *legacy, struct larder_info *info)
{
    struct layout1_settings its;

    layout1_describe(legacy->file, &its);
    info->policy = policies[its.policy].name;
    info->size = its.size;
    info->size_min = its.size_min;
    info->size_max = its.size_max;
    info->value_max = MIN(its.size / 4, LARDER_VALUE_MAX);
    info->events_size = its.events_size;
    info->compress_above = its.compress_above;
    info->created = its.created;
    info->id = its.id;
    info->layout = LAYOUT_OLD;
    info->sampling = its.sampling;
    info->creator = 0;
}

void legacy_describe_link(const struct legacy *legacy, struct larder_link *link)
{
    struct layout1_settings its;

    layout1_describe(legacy->file, &its);
    if (its.followed)
        *link = (struct larder_link){.state = its.link_up ? LARDER_LINK_UP : LARDER_LINK_DOWN,
                                     .upstream = its.upstream};
}

void legacy_stats(const struct legacy *legacy, struct larder_stats *stats)
{
    layout1_stats(legacy->file, stats);
}
