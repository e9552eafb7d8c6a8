/*
 * The calls of larder/transactions.h. A view is a handle whose arena is never ready, so every call
 * on it leaves its fast path, and comes here.
 */
#include <pthread.h>
#include <stdlib.h>

#include "api/handle.h"
#include "types/transaction.h"

struct view {
    struct larder handle;
    struct larder *cache;
    enum intent intent;
    bool over; /* It can only be closed. */

    /* The arena that the private version came from. */
    const struct arena *arena;
    uint64_t arena_id;

    struct transaction transaction;
    size_t key_len;
    unsigned char key[LARDER_KEY_MAX];
};

static struct attachment never_ready;

static struct view *view_of(struct larder *handle)
{
    return caa_container_of(handle, struct view, handle);
}

static bool came_from(const struct view *view, const struct arena *arena)
{
    return view->arena == arena && view->arena_id == arena_header(arena)->identity.id;
}

static enum larder_status refuse_over(void)
{
    return fail(LARDER_INVALID, "the transaction is over; begin another, or use the cache itself");
}

/* ---- The steps ---- */

enum larder_status view_refuse(void)
{
    return fail(LARDER_INVALID, "a transaction has only the calls on its own key that neither wait "
                                "nor take a lease or a lock; make this call outside it");
}

enum larder_status view_enter(struct larder *handle, const void *key, size_t key_len,
                              struct section *section)
{
    struct view *view = view_of(handle);

    if (view->over)
        return refuse_over();
    if (key_len != view->key_len || (key_len && memcmp(key, view->key, key_len) != 0))
        return fail(LARDER_INVALID, "a transaction is on one key, and this call names another; "
                                    "make it outside the transaction");

    enum larder_status status = handle_enter(view->cache, view->intent, section);
    if (status != LARDER_OK)
        return status;
    if (!came_from(view, section->arena))
        view->transaction.torn = true;
    if (view->transaction.torn) {
        grace_leave(section->pass);
        return fail_conflict();
    }
    section->overlay = &view->transaction.overlay;
    return LARDER_OK;
}

void view_note_conflict(struct overlay *overlay)
{
    caa_container_of(overlay, struct transaction, overlay)->torn = true;
}

/* ---- Beginning and ending ---- */

static enum larder_status load(struct view *view, struct arena *arena, const struct key *key)
{
    if (came_from(view, arena))
        return transaction_retry(&view->transaction, arena, key);
    view->arena = arena;
    view->arena_id = arena_header(arena)->identity.id;
    return transaction_load(&view->transaction, arena, key);
}

static enum larder_status commit(struct view *view, struct arena *arena, const struct key *key)
{
    if (!came_from(view, arena) || view->over)
        return LARDER_CONFLICT;
    /* Its drafts are spent, should the call be repeated. */
    view->over = true;

    enum larder_status status = transaction_commit(&view->transaction, arena, key);
    return view->transaction.overlay.changed ? note_write(arena, key, status) : status;
}

#define ON_OWN_KEY(view, expression)                                                               \
    UPDATE_KEY((view)->cache, (view)->intent, (view)->key, (view)->key_len, expression)

enum larder_status larder_begin(struct larder *cache, const void *key, size_t key_len,
                                struct larder **handle)
{
    *handle = NULL;
    if (cache->is_view)
        return fail(LARDER_INVALID, "transactions do not nest; run these steps in the outer one");
    if (key_len > LARDER_KEY_MAX)
        return refuse_key(key_len);

    struct view *view = aligned_alloc(alignof(struct view), sizeof *view);
    if (!view)
        return fail(LARDER_NO_MEMORY, "cannot begin a transaction: the heap is exhausted");
    memset(view, 0, offsetof(struct view, transaction));
    view->handle.arena = &never_ready.arena;
    view->handle.grace.generation = 1;
    view->handle.is_view = true;
    view->cache = cache;
    view->intent = cache->request.read_only ? INTENT_READ : INTENT_WRITE;
    view->key_len = key_len;
    copy_part(view->key, key, 0, key_len);
    transaction_start(&view->transaction);

    enum larder_status status = ON_OWN_KEY(view, load(view, arena, subject));
    if (status == LARDER_OK)
        *handle = &view->handle;
    else
        view_close(&view->handle);
    return status;
}

static enum larder_status finish(struct larder *handle, bool commits)
{
    if (!handle->is_view)
        return fail(LARDER_INVALID, "the handle is no transaction; give what larder_begin() gave");

    struct view *view = view_of(handle);
    if (view->over)
        return refuse_over();

    enum larder_status status = view->transaction.torn ? LARDER_CONFLICT
                                : commits ? ON_OWN_KEY(view, commit(view, arena, subject))
                                          : LARDER_OK;
    view->over = true;
    if (status != LARDER_CONFLICT)
        return status;
    status = ON_OWN_KEY(view, load(view, arena, subject));
    if (status != LARDER_OK)
        return status;
    view->over = false;
    return fail_conflict();
}

enum larder_status larder_commit(struct larder *view)
{
    return finish(view, true);
}

enum larder_status larder_rollback(struct larder *view)
{
    return finish(view, false);
}

void view_close(struct larder *handle)
{
    struct view *view = view_of(handle);

    if (view->transaction.priority.until)
        CHANGE_KEY(view->cache, view->key, view->key_len,
                   transaction_yield(&view->transaction, arena, subject));
    transaction_end(&view->transaction);
    free(view);
}

static void close_view(void *view)
{
    view_close(view);
}

static enum larder_status run_steps(struct larder *view, larder_steps_fn *steps, void *arg)
{
    for (;;) {
        enum larder_status returned = steps(arg, view);
        enum larder_status status = finish(view, returned == LARDER_OK);

        if (status != LARDER_CONFLICT)
            return status == LARDER_OK ? returned : status;
    }
}

enum larder_status larder_transact(struct larder *cache, const void *key, size_t key_len,
                                   larder_steps_fn *steps, void *arg)
{
    struct larder *view;
    volatile enum larder_status status = larder_begin(cache, key, key_len, &view);

    if (!view)
        return status;
    pthread_cleanup_push(close_view, view);
    status = run_steps(view, steps, arg);
    pthread_cleanup_pop(true);
    return status;
}

enum larder_status larder_watch(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *mark)
{
    return CHANGE_KEY(cache, key, key_len, item_watch(arena, subject, mark));
}
