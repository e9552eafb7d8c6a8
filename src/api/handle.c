/*
 * A handle that finds its arena retired or superseded moves to its stand-in first, so that it gives
 * the old memory back before it asks for new. From there it attaches to whatever has the name.
 * Threads may do all this at once: each move is one compare-and-swap, and nobody waits.
 */
#include "api/handle.h"

#include <stdlib.h>
#include <unistd.h>

#include "admin/create.h"
#include "admin/open.h"
#include "admin/rebuild.h"
#include "admin/resize/resize.h"
#include "admin/succession.h"
#include "arena/file.h"
#include "base/cancel.h"
#include "disk/file.h"
#include "near/link.h"

#define WRITES_BETWEEN_TRIES 256 /* For a declaration that other handles outrank. */

static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, larder) handles;

static struct attachment *attachment_new(void)
{
    struct attachment *at = calloc(1, sizeof *at);

    if (!at)
        error_set("cannot open the cache: the heap is exhausted");
    return at;
}

static void attachment_free(struct attachment *at)
{
    struct arena *arena = &at->arena;

    if (arena->mapping.base && !arena->read_only && !arena->private) {
        if (arena_retired(arena))
            file_retire(liveness_fd(&arena->liveness, NULL));
        else
            link_resign(arena); /* A weak token would seem alive until the process ends. */
    }
    disk_file_end(arena);
    arena_unmap(arena);
    legacy_close(&at->legacy);
    free(at);
}

static bool try_lock(struct larder *cache)
{
    return uatomic_cmpxchg(&cache->busy, 0, 1) == 0;
}

static void unlock(struct larder *cache)
{
    uatomic_store(&cache->busy, 0, CMM_RELEASE);
}

static bool swap_arena(struct larder *cache, struct attachment *from, struct attachment *to)
{
    return uatomic_cmpxchg(&cache->arena, &from->arena, &to->arena) == &from->arena;
}

/* ---- Giving back what no call is using ---- */

static void take_left(struct larder *cache)
{
    for (struct attachment *at = uatomic_xchg(&cache->left, NULL), *older; at; at = older) {
        older = at->older;
        at->generation = grace_advance(&cache->grace);
        at->older = cache->waiting;
        cache->waiting = at;
    }
}

static void free_waiting(struct larder *cache, uint64_t oldest)
{
    for (struct attachment **link = &cache->waiting, *at; (at = *link);) {
        if (at->generation > oldest) {
            link = &at->older;
            continue;
        }
        *link = at->older;
        if (cache->stale.arena == &at->arena)
            cache->stale.arena = NULL;
        attachment_free(at);
    }
}

static void unmap_stale(struct larder *cache, struct arena *arena)
{
    unsigned count = uatomic_read(&arena->mapping.stale_count);

    if (count && cache->stale.arena != arena) {
        cache->stale.arena = arena;
        cache->stale.count = count;
        cache->stale.generation = grace_advance(&cache->grace);
    }
    if (count && cache->stale.generation <= grace_oldest(&cache->grace)) {
        mapping_unmap_stale(&arena->mapping, cache->stale.count);
        cache->stale.arena = NULL;
    }
}

/*
 * Frees the arenas and old mappings that no call is using. Call it outside a grace section. Only
 * this function frees attachments, so it may use the current one without entering a section.
 */
static void collect(struct larder *cache)
{
    if (!try_lock(cache))
        return;
    take_left(cache);
    if (cache->waiting)
        free_waiting(cache, grace_oldest(&cache->grace));

    struct arena *arena = &handle_attachment(cache)->arena;
    if (arena_catch_up(arena) == LARDER_OK && arena_truncated(arena)) {
        uint64_t generation = grace_advance(&cache->grace);

        if (generation <= grace_oldest(&cache->grace))
            uatomic_set(&arena->truncated, false);
    }
    unmap_stale(cache, arena);
    unlock(cache);
}

/* ---- Moving between arenas ---- */

static enum larder_status make_stand_in(struct larder *cache)
{
    if (uatomic_read(&cache->stand_in))
        return LARDER_OK;

    struct attachment *at = attachment_new();
    struct blueprint *blueprint = at ? blueprint_new() : NULL;
    enum larder_status status = LARDER_NO_MEMORY;

    if (blueprint) {
        blueprint->settings[SETTING_SIZE] = LARDER_SIZE_MIN;
        status = cache_create_private(blueprint, -1, NULL, &at->arena);
    }
    free(blueprint);
    if (at && (status != LARDER_OK || uatomic_cmpxchg(&cache->stand_in, NULL, at)))
        attachment_free(at);
    return status;
}

static enum larder_status detach(struct larder *cache, struct attachment *at)
{
    if (cache->request.name.form == NAME_ANONYMOUS)
        return fail_damaged("it is marked as removed");

    enum larder_status status = make_stand_in(cache);
    if (status == LARDER_OK && swap_arena(cache, at, cache->stand_in))
        do
            at->older = uatomic_read(&cache->left);
        while (uatomic_cmpxchg(&cache->left, at->older, at) != at->older);
    return status;
}

static enum larder_status attach(const struct request *request, struct opening opening,
                                 struct attachment **attached)
{
    struct attachment *at = attachment_new();
    enum larder_status status =
        at ? cache_attach(request, opening, &at->arena, &at->legacy) : LARDER_NO_MEMORY;

    if (status == LARDER_OK)
        *attached = at;
    else
        free(at);
    return status;
}

static bool may_create(const struct larder *cache)
{
    return cache->request.creation != LARDER_CREATE_NEVER;
}

/*
 * Moves from the stand-in to the cache at the name. Returns LARDER_MISS if there is no cache and
 * this call can use the empty stand-in.
 */
static enum larder_status attach_again(struct larder *cache, enum intent intent)
{
    bool creates = may_create(cache) && intent == INTENT_WRITE;
    bool may_be_absent = may_create(cache) && !creates;
    struct attachment *at;
    struct stat file;

    /* lstat() is quicker than a failed open, and it leaves the last error alone. */
    if (may_create(cache) && lstat(cache->request.name.path, &file) && errno == ENOENT) {
        if (name_unreachable(&cache->request.name))
            return fail(LARDER_NO_CACHE,
                        "this process has changed its root, so it cannot follow %s to the cache "
                        "that the others have; mount that folder in the new root, or restart it",
                        cache->request.name.path);
        if (may_be_absent)
            return LARDER_MISS;
    }

    struct opening opening = {creates ? LARDER_CREATE_IF_MISSING : LARDER_CREATE_NEVER,
                              creates && !uatomic_read(&cache->has_written) ? OCCASION_WRITE
                                                                            : OCCASION_ATTACH,
                              .with_keys = intent != INTENT_DESCRIBE};
    enum larder_status status = attach(&cache->request, opening, &at);
    if (status != LARDER_OK)
        return status == LARDER_NO_CACHE && may_be_absent ? LARDER_MISS : status;

    if (try_lock(cache)) {
        cache->declarer.failed = 0;
        cache->declared = 0;
        declare(&at->arena, &cache->request, &cache->declarer, OCCASION_ATTACH);
        unlock(cache);
    }
    if (!swap_arena(cache, cache->stand_in, at))
        attachment_free(at);
    return LARDER_OK;
}

/* ---- Once-a-second upkeep ---- */

/* Returns false if the handle must leave this arena. */
static bool look_at_name(struct larder *cache, struct attachment *at)
{
    struct arena *arena = &at->arena;

    liveness_repair(&arena->liveness);
    if (arena_retired(arena) || cache_superseded(&cache->request.name, arena) ||
        (!(cache->request.flags & LARDER_OPEN_SNAPSHOT) && legacy_changed(&at->legacy)))
        return false;
    if (!arena_truncated(arena)) {
        succession_tidy(&cache->request.name, arena);
        resize_tend(arena);
        samples_tend(arena);
        disk_file_tend(arena);
    }
    return true;
}

/* Returns true if no write needs to come here again within this second. */
static bool settle_declarations(struct larder *cache, struct arena *arena, time_t second)
{
    bool settled = false;

    if (!try_lock(cache))
        return false;
    if (cache->declared != second || cache->writes_to_go-- == 0) {
        enum urgency urgency = declare(arena, &cache->request, &cache->declarer, OCCASION_WRITE);

        cache->declared = second;
        cache->writes_to_go = urgency == URGENCY_SOON ? WRITES_BETWEEN_TRIES : 0;
        settled = urgency == URGENCY_NEXT_SECOND;
    }
    unlock(cache);
    return settled;
}

/* Could the handle get this arena back if it left? */
static bool may_reopen(const struct larder *cache, const struct arena *arena)
{
    const char *path = cache->request.name.path;

    return name_is_in_folder(&cache->request.name) &&
           file_has_name(liveness_fd(&arena->liveness, NULL), path) &&
           faccessat(AT_FDCWD, path, arena->read_only ? R_OK : R_OK | W_OK, AT_EACCESS) == 0;
}

/*
 * A handle that creates on writing may lower nothing until its first write. If the lowering needs a
 * rebuild, it opens the name again, once.
 */
static bool reopens_to_rebuild(struct larder *cache, struct arena *arena)
{
    return !uatomic_read(&cache->has_written) && !uatomic_xchg(&cache->has_reopened, 1) &&
           rebuild_wanted(arena, &cache->request, OCCASION_WRITE) && may_reopen(cache, arena);
}

/* Returns AGAIN if the handle must leave this arena. */
static enum larder_status prepare(struct larder *cache, struct attachment *at, enum intent intent,
                                  time_t second)
{
    struct arena *arena = &at->arena;

    if (uatomic_read(&at->checked[INTENT_DESCRIBE]) != second ? !look_at_name(cache, at)
                                                              : arena_retired(arena))
        return AGAIN;
    /* The grown file may fit in the address space once the old mapping is gone, so reopen it. */
    if (arena_truncated(arena) || arena_catch_up(arena) != LARDER_OK)
        return may_reopen(cache, arena) ? AGAIN : arena_refuse_truncated(arena);
    uatomic_set(&at->checked[INTENT_DESCRIBE], second);
    if (at->legacy.file && !at->legacy.copied)
        return intent == INTENT_DESCRIBE ? LARDER_OK : AGAIN;
    uatomic_set(&at->checked[INTENT_READ], second);
    if (intent != INTENT_WRITE || arena->read_only)
        return LARDER_OK;
    if (reopens_to_rebuild(cache, arena))
        return AGAIN;

    enum larder_status status = cache_reserve(arena, cache->request.name.path);
    if (status != LARDER_OK)
        return status;
    uatomic_set(&cache->has_written, true);
    if (settle_declarations(cache, arena, second))
        uatomic_set(&at->checked[INTENT_WRITE], second);
    return LARDER_OK;
}

enum larder_status handle_follow(struct larder *cache, enum intent intent, struct section *section)
{
    DEFER_CANCELLATION();
    time_t second = time(NULL);
    bool absent = false;

    if (cache->is_view)
        return view_refuse();
    if (uatomic_xchg(&cache->tended, second) != second) {
        clock_calibrate();
        collect(cache);
    }
    for (;;) {
        section->pass = grace_enter(&cache->grace);

        struct attachment *at = handle_attachment(cache);
        bool standing_in = handle_stands_in(cache, &at->arena);
        enum larder_status status = !standing_in ? prepare(cache, at, intent, second)
                                    : absent     ? LARDER_OK
                                                 : AGAIN;
        if (status == LARDER_OK) {
            section->arena = &at->arena;
            return LARDER_OK;
        }
        if (status == AGAIN)
            status = standing_in ? LARDER_OK : detach(cache, at);
        grace_leave(section->pass);
        if (status != LARDER_OK)
            return status;

        if (!standing_in)
            collect(cache);
        status = attach_again(cache, intent);
        absent = status == LARDER_MISS;
        if (status != LARDER_OK && !absent)
            return status;
    }
}

enum larder_status handle_truncated(struct arena *arena)
{
    struct attachment *at = attachment_of(arena);

    for (enum intent intent = 0; intent < INTENT_COUNT; intent++)
        uatomic_set(&at->checked[intent], 0);
    return AGAIN;
}

/* ---- Starting and ending ---- */

static void lock_handles(void)
{
    pthread_mutex_lock(&handles_lock);
}

static void unlock_handles(void)
{
    pthread_mutex_unlock(&handles_lock);
}

/* If another thread was freeing arenas at the fork, the rest of them are never freed. */
static void start_child(void)
{
    struct larder *cache;

    LIST_FOREACH (cache, &handles, link) {
        grace_forget_others(&cache->grace);
        if (cache->busy) {
            cache->waiting = NULL;
            cache->stale.arena = NULL;
            cache->busy = 0;
        }
    }
    unlock_handles();
}

static void guard_forks(void)
{
    pthread_atfork(lock_handles, unlock_handles, start_child);
}

enum larder_status handle_start(struct larder *cache)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct request *request = &cache->request;
    bool lazy = request->creation == LARDER_CREATE_ON_WRITE;
    enum occasion occasion = lazy ? OCCASION_ATTACH : OCCASION_OPEN;
    struct attachment *at;
    enum larder_status status = attach(
        request,
        (struct opening){lazy ? LARDER_CREATE_NEVER : request->creation, .occasion = occasion},
        &at);

    cache->grace.generation = 1;
    cache->declarer = DECLARER_START;
    cache->has_written = !lazy;
    if (status == LARDER_OK) {
        declare(&at->arena, request, &cache->declarer, occasion);
    } else if (status == LARDER_NO_CACHE && lazy) {
        status = make_stand_in(cache);
        at = cache->stand_in;
    }
    if (status != LARDER_OK)
        return status;
    cache->arena = &at->arena;

    pthread_once(&once, guard_forks);
    lock_handles();
    LIST_INSERT_HEAD(&handles, cache, link);
    unlock_handles();
    return LARDER_OK;
}

void handle_end(struct larder *cache)
{
    struct attachment *at = handle_attachment(cache);

    lock_handles();
    LIST_REMOVE(cache, link);
    unlock_handles();

    take_left(cache);
    free_waiting(cache, UINT64_MAX);
    if (!handle_stands_in(cache, &at->arena))
        attachment_free(at);
    if (cache->stand_in)
        attachment_free(cache->stand_in);
}
