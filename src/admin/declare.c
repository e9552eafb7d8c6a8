#include "admin/declare.h"

#include "admin/create.h"
#include "admin/resize/resize.h"
#include "admin/set_policy.h"
#include "admin/tier.h"
#include "arena/locks.h"
#include "base/clock.h"
#include "policy/state.h"

/* The settings before this one are ranked. For the others, the last declaration wins. */
#define RANKED SETTING_DISK

/* The settings before this one may be pending, and are posted to show who still declares them. */
#define POSTED SETTING_COMPRESS

const struct region_spec declarations_region = {1, PLACE_KEPT,
                                                .fixed = sizeof(struct declarations)};

void declarations_note(struct declarations *declarations, enum setting setting, uint64_t value)
{
    shared_store(declare_note, &declarations->applied[setting], value);
    shared_store(declare_note, &declarations->overridden[setting], 0);
    (void)shared_cas(declare_note, &declarations->pending[setting], value, 0);
}

void declarations_override(struct declarations *declarations, enum setting setting)
{
    uint64_t pending = shared_load(&declarations->pending[setting]);

    if (!pending)
        return;
    shared_store(declare_override, &declarations->overridden[setting], pending);
    shared_store(declare_override, &declarations->pending[setting], 0);
}

const char *declarations_explain(const struct declarations *declarations)
{
    for (enum setting setting = 0; setting < POSTED; setting++) {
        uint64_t obstacle = uatomic_read(&declarations->obstacle[setting]);
        uint64_t of_rebuild = uatomic_read(&declarations->attempts.obstacle);

        if (shared_load(&declarations->pending[setting]))
            return obstacle_text(obstacle == OBSTACLE_ATTACHED && of_rebuild ? of_rebuild
                                                                             : obstacle);
    }
    return NULL;
}

uint64_t declare_unapplied(const struct arena *arena, const struct request *request,
                           enum setting setting)
{
    const struct declarations *declarations = declarations_of(arena);
    uint64_t value = request_declares(request) ? request->settings[setting] : 0;

    if (!value || value == shared_load(&declarations->applied[setting]) ||
        value == shared_load(&declarations->overridden[setting]))
        return 0;
    return value;
}

uint64_t setting_in_force(const struct arena *arena, enum setting setting)
{
    if (setting == SETTING_SIZE)
        return arena_size(arena);
    if (setting == SETTING_POLICY)
        return (uint64_t)(policy_of(arena) - policies) + 1;
    if (setting == SETTING_DISK_SIZE)
        return setting_from(tier_size(arena));
    return setting_from(arena_header(arena)->identity.events_size);
}

/* A policy that protects more items from eviction ranks higher. A size's rank is the size. */
static uint64_t rank_of(enum setting setting, uint64_t value)
{
    if (setting != SETTING_POLICY)
        return setting_number(value) % LOCK_VALUE_END;
    return value - 1 < POLICY_COUNT ? policies[value - 1].scope : 0;
}

_Static_assert(SCOPE_ALL < SCOPE_TIMED && SCOPE_TIMED < SCOPE_NONE, "scopes are ranks");

static bool setting_lowers(const struct arena *arena, enum setting setting, uint64_t value)
{
    return rank_of(setting, value) < rank_of(setting, setting_in_force(arena, setting));
}

/*
 * A value below the last declaration counts as lowering, even if an administrator went lower still.
 */
bool declare_allowed(const struct arena *arena, const struct request *request, enum setting setting,
                     enum occasion occasion)
{
    uint64_t value = request->settings[setting];
    uint64_t applied = shared_load(&declarations_of(arena)->applied[setting]);

    return setting >= RANKED ||
           (occasion != OCCASION_ATTACH && !(request->flags & LARDER_OPEN_NEVER_SHRINK)) ||
           !(setting_lowers(arena, setting, value) ||
             rank_of(setting, value) < rank_of(setting, applied));
}

void declare_post(const struct arena *arena, const struct request *request)
{
    for (enum setting setting = 0; request_declares(request) && setting < POSTED; setting++)
        if (request->settings[setting])
            lock_post(arena->liveness.fd, LOCK_DECLARED + setting,
                      rank_of(setting, request->settings[setting]));
}

/* One declaration being applied. */
struct change {
    struct arena *arena;
    const struct request *request;
    struct declarations *declarations;
    enum occasion occasion;
    enum setting setting;
    uint64_t value;
    int fd;
};

static bool outranked(const struct change *change)
{
    return change->setting < RANKED &&
           lock_find(change->fd, LOCK_DECLARED + change->setting,
                     rank_of(change->setting, change->value) + 1, LOCK_VALUE_END, NULL);
}

static bool posted_by_another(const struct change *change, uint64_t value)
{
    uint64_t rank = rank_of(change->setting, value);

    return lock_find(change->fd, LOCK_DECLARED + change->setting, rank, rank + 1, NULL);
}

/* If several declarations are pending, record the highest ranked, since that one will win. */
static void note_pending(const struct change *change, enum obstacle obstacle)
{
    uint64_t *word = &change->declarations->pending[change->setting], other = shared_load(word);

    if (rank_of(change->setting, other) > rank_of(change->setting, change->value) &&
        posted_by_another(change, other))
        return;
    uatomic_set(&change->declarations->obstacle[change->setting], obstacle);
    if (other != change->value)
        shared_store(declare_pending, word, change->value);
}

/* Drops a pending value that no other handle declares any more, as after an edit is reverted. */
static void drop_abandoned(const struct change *change)
{
    uint64_t *word = &change->declarations->pending[change->setting], pending = shared_load(word);

    if (pending && !posted_by_another(change, pending)) {
        shared_store(declare_pending, word, 0);
        uatomic_set(&change->declarations->attempts.obstacle, OBSTACLE_NONE);
    }
}

/* Waits for any other resizer, since many workers may declare the same size at once. */
static enum larder_status resize_patiently(struct arena *arena, const char *path, uint64_t size)
{
    struct patience patience = {0};
    enum larder_status status;

    /* The size rises before the segments are there, so one that matches may still be growing. */
    do {
        resize_tend(arena);
        status = size == arena_size(arena) ? LARDER_OK : resize(arena, path, size);
    } while ((status == LARDER_OK || status == LARDER_BUSY) &&
             shared_load(&arena_header(arena)->resizer) &&
             patience_wait(&patience, log_segments(arena)));
    return status;
}

/*
 * Moves the size toward the declared value. Returns AGAIN if more slices remain, and LARDER_INVALID
 * if the value is out of reach and the size is now as near to it as it can be.
 */
static enum larder_status move_size(const struct change *change)
{
    struct arena *arena = change->arena;
    const char *path = change->request->name.path;
    uint64_t size = MIN(MAX(change->value, resize_least(arena)), arena->layout.size_max);
    enum larder_status status = cache_reserve(arena, path);

    if (status == LARDER_OK) {
        if (change->occasion != OCCASION_WRITE)
            status = resize_patiently(arena, path, size);
        else if (size != arena_size(arena))
            status = (size < arena_size(arena) ? resize_slice : resize)(arena, path, size);
    }
    return status == LARDER_OK && size != change->value ? LARDER_INVALID : status;
}

/*
 * The old value stops counting as applied before the size moves. Otherwise, if the user reverted
 * the edit halfway, no handle would restore the size.
 *
 * Crash: the old value is declared again by the next open, which undoes an administrator's change.
 */
static enum larder_status apply_size(const struct change *change)
{
    uint64_t *applied = &change->declarations->applied[SETTING_SIZE];
    uint64_t before = arena_size(change->arena), old = shared_swap(declare_begin, applied, 0);
    enum larder_status status = move_size(change);

    if (status != LARDER_OK && arena_size(change->arena) == before)
        (void)shared_cas(declare_begin, applied, 0, old);
    return status;
}

/*
 * Checks the ranks again after the change: a handle whose policy protects more may have attached
 * since the first check, and found nothing to do. The change is then undone.
 */
static enum larder_status apply_policy(const struct change *change)
{
    uint64_t before = setting_in_force(change->arena, SETTING_POLICY);
    enum larder_status status =
        cache_set_policy(change->arena, (unsigned)change->value - 1, change->occasion);

    if (status != LARDER_OK || !outranked(change))
        return status;
    if (!setting_lowers(change->arena, SETTING_POLICY, before))
        cache_set_policy(change->arena, (unsigned)before - 1, OCCASION_ATTACH);
    return LARDER_BUSY;
}

/* A size is for the file that the tier has, even if another is pending. */
static enum larder_status apply_disk_size(const struct change *change)
{
    const struct request *request = change->request;
    bool has_file = tier_size(change->arena) && !tier_needs_repair(change->arena);
    enum larder_status status = tier_configure(change->arena, &request->name,
                                               has_file || !request->disk[0] ? NULL : request->disk,
                                               change->value, change->occasion != OCCASION_WRITE);

    if (status == LARDER_OK && change->value == SETTING_OFF)
        shared_store(declare_note, &change->declarations->applied[SETTING_DISK], 0);
    return status;
}

static enum larder_status apply_disk(const struct change *change)
{
    const struct request *request = change->request;

    return tier_configure(change->arena, &request->name, request->disk,
                          tier_size(change->arena) ? 0 : request->settings[SETTING_DISK_SIZE],
                          change->occasion != OCCASION_WRITE);
}

static enum larder_status apply_mode(const struct change *change)
{
    if (fchmod(change->fd, (mode_t)change->value))
        return LARDER_DENIED;
    tier_follow_access(change->arena);
    return LARDER_OK;
}

static enum larder_status apply(const struct change *change)
{
    struct arena *arena = change->arena;

    switch (change->setting) {
    case SETTING_SIZE:
        return apply_size(change);
    case SETTING_POLICY:
        return apply_policy(change);
    case SETTING_EVENTS:
        return change->value == setting_in_force(arena, SETTING_EVENTS) ? LARDER_OK
                                                                        : LARDER_INVALID;
    case SETTING_DISK_SIZE:
        return apply_disk_size(change);
    case SETTING_DISK:
        return apply_disk(change);
    case SETTING_COMPRESS:
        shared_store(declare_compress, &arena_header(arena)->compress_above,
                     setting_number(change->value));
        return LARDER_OK;
    default:
        return apply_mode(change);
    }
}

/* Is the setting lower than this handle declares, and not because an administrator said so? */
static bool needs_raising(const struct change *change)
{
    uint64_t rank = rank_of(change->setting, change->value);
    uint64_t applied = shared_load(&change->declarations->applied[change->setting]);

    return change->setting < RANKED && rank > rank_of(change->setting, applied) &&
           rank > rank_of(change->setting, setting_in_force(change->arena, change->setting));
}

static enum urgency settle(const struct change *change, struct declarer *declarer)
{
    unsigned bit = 1U << change->setting;

    declarer->waiting |= bit;
    if (!declare_allowed(change->arena, change->request, change->setting, change->occasion))
        return URGENCY_NEXT_SECOND;
    if (outranked(change)) {
        note_pending(change, OBSTACLE_OUTRANKED);
        return URGENCY_SOON;
    }

    enum larder_status status = apply(change);
    if (status == LARDER_OK) {
        declarations_note(change->declarations, change->setting, change->value);
        drop_abandoned(change);
    } else if (change->setting < POSTED) {
        note_pending(change, obstacle_to(change->setting, status));
    }
    if (status == AGAIN)
        return URGENCY_NEXT_WRITE;
    /* Retry these two later: stopped writers may resume, and protected items may be deleted. */
    if (status != LARDER_BUSY && status != LARDER_FULL)
        declarer->waiting &= ~bit;
    if (status != LARDER_OK && !(declarer->waiting & bit))
        declarer->failed |= bit;
    return URGENCY_NEXT_SECOND;
}

static enum urgency consider(struct change *change, struct declarer *declarer, enum setting setting)
{
    unsigned bit = 1U << setting;

    change->setting = setting;
    change->value = declare_unapplied(change->arena, change->request, setting);
    /* A handle that names the tier's file makes it again, once, if it has gone. */
    if (!change->value && setting == SETTING_DISK && declarer->waiting & bit &&
        change->request->disk[0] && tier_needs_repair(change->arena))
        change->value = change->request->settings[setting];
    if (!change->value) {
        if (declarer->waiting & bit && change->request->settings[setting])
            drop_abandoned(change);
        declarer->waiting &= ~bit;
        return URGENCY_NEXT_SECOND;
    }

    /* Nothing is applied yet if, say, a handle that declares nothing has recreated the cache. */
    bool undeclared = change->occasion == OCCASION_ATTACH &&
                      !shared_load(&change->declarations->applied[setting]);
    if (declarer->failed & bit || !(declarer->waiting & bit || undeclared || needs_raising(change)))
        return URGENCY_NEXT_SECOND;
    return settle(change, declarer);
}

enum urgency declare(struct arena *arena, const struct request *request, struct declarer *declarer,
                     enum occasion occasion)
{
    struct change change = {arena, request, declarations_of(arena), occasion,
                            .fd = liveness_fd(&arena->liveness, NULL)};
    enum urgency urgency = URGENCY_NEXT_SECOND;

    /* With no descriptor, there is no telling what others declare. */
    if (!request_declares(request) || change.fd < 0)
        return urgency;
    /* Apply a policy that evicts more first, since the new size may not fit without it. */
    if (request->settings[SETTING_POLICY] &&
        setting_lowers(arena, SETTING_POLICY, request->settings[SETTING_POLICY]))
        consider(&change, declarer, SETTING_POLICY);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        urgency = MAX(urgency, consider(&change, declarer, setting));
    return urgency;
}
