/*
 * Several steps on one key, which others see wholly or not at all. Include <larder.h>, not this
 * file.
 *
 *     static enum larder_status visit(void *arg, struct larder *view)
 *     {
 *         enum larder_status status = larder_hincrby(view, "session:7", 9, "visits", 6, 1, NULL);
 *
 *         return status == LARDER_OK ? larder_touch(view, "session:7", 9, 3600000) : status;
 *     }
 *
 *     status = larder_transact(cache, "session:7", 9, visit, NULL);
 *
 * A view is a handle on a private version of the key, for one thread at a time. It takes the
 * ordinary calls on a key of any type. A call on another key or on the whole cache, and one that
 * takes a lease or a lock or would wait, gives LARDER_INVALID and changes nothing.
 *
 * Committing publishes the private version in one step, if the key still holds what it held at the
 * start. Otherwise the steps run again, so they should have no other effects. Until then the
 * changes are on the heap, and nothing in the cache is held, so the caller may be slow, stopped or
 * killed.
 *
 * - A step may give LARDER_CONFLICT, if the key has changed and a part of its old value is gone.
 *   Pass that on: the steps will run again.
 * - A step that fails changes nothing. If a collection's step gives LARDER_TOO_BIG or
 *   LARDER_NO_MEMORY, the commit may fail likewise.
 * - A lifetime counts from its step, not from the commit.
 * - A transaction that keeps losing takes writer priority. Other transactions, increments, appends
 *   and changes to the key's members then wait for it, for a few times as long as its steps took
 *   and at most a second. Reads, sets and deletes never wait. So steps that take over a second, or
 *   that are slower than the sets of their key, may never win.
 */
#ifndef LARDER_TRANSACTIONS_H
#define LARDER_TRANSACTIONS_H

/** The steps. LARDER_OK commits them. It may not longjmp() or throw, nor keep or close the view. */
typedef enum larder_status larder_steps_fn(void *arg, struct larder *view);

/**
 * Runs the steps, as often as it takes, and commits them.
 *
 * @return What the last run of the steps returned if that was not LARDER_OK, or else a status of
 *         larder_commit() other than LARDER_CONFLICT. Only LARDER_OK changes the key.
 */
enum larder_status larder_transact(struct larder *cache, const void *key, size_t key_len,
                                   larder_steps_fn *steps, void *arg);

/**
 * Starts a transaction, for a caller that cannot use a callback. Unless the handle is read-only,
 * it creates a missing cache.
 *
 *     if (larder_begin(cache, key, key_len, &view) == LARDER_OK) {
 *         do
 *             status = run_steps(view) ? larder_commit(view) : larder_rollback(view);
 *         while (status == LARDER_CONFLICT);
 *         larder_close(view);
 *     }
 *
 * @param view  Receives the view, or NULL on failure. Free it with larder_close(), before the cache
 *              is closed. That drops any steps that have not been committed.
 */
enum larder_status larder_begin(struct larder *cache, const void *key, size_t key_len,
                                struct larder **view);

/**
 * Publishes a view's changes. After any status but LARDER_CONFLICT, the view can only be closed.
 *
 * @retval LARDER_CONFLICT  The key has changed. The view now has its present version: run the steps
 *                          again.
 * @retval LARDER_BUSY      The key kept changing despite writer priority, as when the steps are
 *                          slow, or write it through the cache's own handle.
 */
enum larder_status larder_commit(struct larder *view);

/**
 * Drops a view's changes after its steps have failed. After LARDER_OK it can only be closed.
 *
 * @retval LARDER_CONFLICT  A step met a conflict, which may be why they failed. As for
 *                          larder_commit(), run them again.
 */
enum larder_status larder_rollback(struct larder *view);

/**
 * Gives a key of any type a mark, as for Redis's WATCH. The mark changes with each write of a
 * string and each change of a collection's members, even if it is undone. It also differs while the
 * key has another deadline. So a transaction can ask for it
 * again, and give up if the key has changed since some earlier time. An absent key's mark is 0.
 *
 * The first call after a write stores 8 bytes with the item. It works in a full cache.
 */
enum larder_status larder_watch(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *mark);

#endif
