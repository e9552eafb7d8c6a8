/*
 * How a draft takes the name of a cache that it is a copy of, with no write lost and nobody waiting
 * for a stopped process.
 *
 *   The rebuilder                              An opener that may write
 *   1. lists a draft, posts LOCK_REBUILD       a. waits while a posted draft makes progress
 *   2. gives up if anyone is attached          b. removes the draft if it makes none for a second
 *   3. copies the items                        c. posts LOCK_ATTACHED
 *   4. renames the draft over the name         d. starts again if a draft is posted and listed,
 *   5. retires the old file                       or if its file has lost the name
 *
 * Each side posts its lock before it checks the other's, so at least one sees the other, and nobody
 * writes between 2 and 4. If 4 and b race, the file system decides: a rebuilder that resumes after
 * b finds nothing to rename.
 *
 * In a sticky folder, only the owner and root can do b. Any other opener attaches and clears the
 * header's `successor`, and the rebuilder posts LOCK_SWITCHING and checks that word before 4.
 *
 * Crash: before 4, the old file intact, and a draft that the next opener removes. After 4, the new
 * file complete, and the old one as `rm` leaves it.
 */
#ifndef ADMIN_SUCCESSION_H
#define ADMIN_SUCCESSION_H

#include "arena/arena.h"
#include "arena/draft.h"

/* ---- The rebuilder. `old` is its descriptor of the file that has the name. ---- */

/* Steps 1 and 2, for a listed draft. Returns AGAIN if another rebuilder or an opener came first. */
enum larder_status succession_begin(const struct draft *draft, int old);

/* Step 4. Returns LARDER_CHANGED if it has been cancelled. */
enum larder_status succession_commit(struct draft *draft, const struct name *name, int old);

/* Withdraws the rebuilder's locks, whatever the outcome. */
void succession_end(const struct draft *draft, int old);

/* ---- A process that removes the cache, or replaces it with an empty one ---- */

/* Cancels any rebuild, and keeps others from starting until succession_allow(). */
void succession_forbid(const struct name *name, int old);
void succession_allow(int old);

/*
 * Records the draft in the old file, so that its users remove the draft if this process dies. Call
 * succession_end() later.
 */
void succession_announce(const struct draft *draft, int old);

/* Step 4 alone, for an empty cache. `old` may be -1. Returns AGAIN if `old` has lost the name. */
enum larder_status succession_replace(struct draft *draft, const struct name *name, int old);

/* ---- Openers ---- */

enum waiting {
    WAITED_NOT,     /* There is no rebuild. */
    WAITED_OUT,     /* A rebuild has ended, so open the name again. */
    WAITED_IN_VAIN, /* A rebuild has stalled, and this user may not remove its draft. */
};

/* Steps a and b. */
enum waiting succession_await(const struct name *name, int fd);

/* Step d, after the given outcome of a. Returns LARDER_OK, AGAIN, or LARDER_BUSY. */
enum larder_status succession_admit(const struct name *name, struct arena *arena,
                                    enum waiting waited);

/* Removes the draft of a process that died on its way to replacing this arena. */
void succession_tidy(const struct name *name, struct arena *arena);

#endif
