#include "admin/rebuild.h"

#include <stdlib.h>

#include "admin/create.h"
#include "admin/remove.h"
#include "admin/resize/resize.h"
#include "admin/succession.h"
#include "arena/locks.h"
#include "base/clock.h"
#include "counters/counters.h"
#include "log/usage.h"
#include "policy/state.h"

/* After this many wasted copies, do not retry the same rebuild for this long: see backing_off(). */
#define ATTEMPTS_MAX 2
#define BACK_OFF_MS (10 * 60 * 1000)

static bool go_on(void *draft)
{
    FAULT_POINT(rebuild_progress);
    return draft_touch(draft);
}

enum larder_status rebuilding_begin(struct rebuilding *job, const struct name *name, int old)
{
    *job = (struct rebuilding){name, old, .blueprint = blueprint_new()};
    job->copy = (struct copy){&job->arena, .progress = go_on, .arg = &job->draft};

    enum larder_status status = draft_start(&job->draft, name, true);
    if (status == LARDER_OK && !job->blueprint)
        return LARDER_NO_MEMORY;
    return status == LARDER_OK ? succession_begin(&job->draft, old) : status;
}

enum larder_status rebuilding_build(struct rebuilding *job)
{
    if (!access_inherit(&job->blueprint->access, job->old))
        return fail(LARDER_DENIED, "this user could not give a new file the same owner and group");
    return cache_build(&job->draft, job->name, job->blueprint, &job->arena);
}

enum larder_status rebuilding_end(struct rebuilding *job, enum larder_status status)
{
    /* Cancelling zeroes the draft under the copy, which may then fail in any way. */
    if (status != AGAIN && job->draft.fd >= 0 && !draft_touch(&job->draft))
        status = LARDER_CHANGED;
    arena_unmap(&job->arena);
    if (status == LARDER_OK)
        status = succession_commit(&job->draft, job->name, job->old);
    if (status == LARDER_OK)
        cache_retire(job->old);
    succession_end(&job->draft, job->old);
    draft_end(&job->draft);
    free(job->blueprint);
    return status;
}

/* The value that this open is to give a setting, or 0. */
static uint64_t new_value(const struct arena *arena, const struct request *request,
                          enum setting setting, enum occasion occasion)
{
    uint64_t value = declare_unapplied(arena, request, setting);

    if (!value || value == setting_in_force(arena, setting))
        return 0;
    return declare_allowed(arena, request, setting, occasion) ? value : 0;
}

static bool out_of_reach(struct arena *arena, uint64_t size)
{
    return size > arena->layout.size_max || size < resize_least(arena);
}

static uint64_t goal_of(const struct arena *arena, const struct request *request)
{
    uint64_t goal = setting_in_force(arena, SETTING_POLICY);

    for (enum setting setting = SETTING_SIZE; setting <= SETTING_EVENTS; setting++)
        goal = goal * UINT32_MAX + request->settings[setting];
    return goal;
}

/*
 * A handle that creates on writing rebuilds inside a request. If the copy outlasts the worker's
 * timeout, or cannot succeed, every new worker would try it again, and none would serve.
 */
static bool backing_off(const struct arena *arena, const struct request *request)
{
    const struct attempts *attempts = &declarations_of(arena)->attempts;

    return request->creation == LARDER_CREATE_ON_WRITE &&
           uatomic_read(&attempts->goal) == goal_of(arena, request) &&
           uatomic_read(&attempts->unfinished) >= ATTEMPTS_MAX &&
           clock_now() - uatomic_read(&attempts->began) < BACK_OFF_MS * MILLISECOND;
}

/* Counts the attempt as interrupted beforehand, since a killed process cannot do so. */
static void note_attempt(struct attempts *attempts, uint64_t goal)
{
    uint64_t before =
        uatomic_xchg(&attempts->goal, goal) == goal ? uatomic_read(&attempts->unfinished) : 0;

    uatomic_set(&attempts->unfinished, before + 1);
    uatomic_set(&attempts->began, clock_now());
    uatomic_set(&attempts->obstacle, OBSTACLE_INTERRUPTED);
}

/* A lack of memory or of permission shows before the copy, so trying again costs little. */
static void note_failure(struct attempts *attempts, enum obstacle obstacle)
{
    if (obstacle == OBSTACLE_UNDER_WAY)
        obstacle = OBSTACLE_INTERRUPTED;
    uatomic_set(&attempts->obstacle, obstacle);
    if (obstacle != OBSTACLE_INTERRUPTED)
        uatomic_set(&attempts->unfinished, obstacle == OBSTACLE_PROTECTED ? ATTEMPTS_MAX : 0);
}

bool rebuild_wanted(struct arena *arena, const struct request *request, enum occasion occasion)
{
    uint64_t size = new_value(arena, request, SETTING_SIZE, occasion);

    if (!name_is_in_folder(&request->name) || backing_off(arena, request) ||
        !((size && out_of_reach(arena, size)) ||
          new_value(arena, request, SETTING_EVENTS, occasion)))
        return false;

    int fd = liveness_fd(&arena->liveness, NULL);
    return fd >= 0 && !lock_posted(fd, LOCK_ATTACHED);
}

/*
 * A change of policy goes into the copy too: one that protects more items must protect them during
 * it, and one that protects fewer may let the rest fit.
 */
static void choose_settings(struct blueprint *blueprint, struct arena *arena,
                            const struct request *request, enum occasion occasion)
{
    for (enum setting setting = SETTING_SIZE; setting <= SETTING_EVENTS; setting++) {
        uint64_t value = new_value(arena, request, setting, occasion);

        if (value && (setting != SETTING_POLICY ||
                      (policies[value - 1].scope != policy_of(arena)->scope &&
                       !tier_holds_protected(arena, &policies[value - 1], true)))) {
            blueprint->settings[setting] = value;
            declarations_note(&blueprint->declarations, setting, value);
        }
    }
}

static uint64_t bytes_for_items(uint64_t size, uint64_t events)
{
    return size - MIN(setting_number(events), size / 4);
}

/* Avoids a copy that is sure to fail, which every lone opener would otherwise try again. */
static bool too_small(struct arena *arena, const struct blueprint *blueprint, uint64_t bytes)
{
    struct usage usage;

    log_usage(arena, &usage);
    return policies[blueprint->settings[SETTING_POLICY] - 1].scope == SCOPE_NONE &&
           usage.payload > bytes;
}

static enum larder_status prepare(struct rebuilding *job, struct arena *arena,
                                  const struct request *request, enum occasion occasion)
{
    const uint64_t *settings = job->blueprint->settings;

    blueprint_inherit(job->blueprint, arena);
    counters_sum(arena, &job->blueprint->counters);
    baseline_read(arena, &job->blueprint->baseline);

    uint64_t before = bytes_for_items(settings[SETTING_SIZE], settings[SETTING_EVENTS]);
    choose_settings(job->blueprint, arena, request, occasion);

    uint64_t after = bytes_for_items(settings[SETTING_SIZE], settings[SETTING_EVENTS]);
    job->copy.may_evict = after < before;
    return too_small(arena, job->blueprint, after) ? LARDER_FULL : rebuilding_build(job);
}

enum larder_status rebuild(struct arena *arena, const struct request *request,
                           enum occasion occasion)
{
    struct attempts *attempts = &declarations_of(arena)->attempts;
    struct rebuilding job;
    enum larder_status status = rebuilding_begin(&job, &request->name, arena->liveness.fd);

    if (status == LARDER_OK) {
        note_attempt(attempts, goal_of(arena, request));
        status = arena_catch_up(arena);
    }
    if (status == LARDER_OK)
        status = prepare(&job, arena, request, occasion);
    if (status == LARDER_OK)
        status = copy_from_arena(arena, &job.copy);
    status = rebuilding_end(&job, status);
    if (status != LARDER_OK && status != AGAIN && !arena_retired(arena))
        note_failure(attempts, obstacle_of(status));
    return status;
}
