/*
 * A draft is a new cache's file before it has the name, which it then takes in one step. So a
 * killed creator leaves a whole cache or none, and a killed replacer the old one or the new.
 *
 * A draft has no name at all while it can do without, so that a death leaves nothing. Otherwise it
 * is .larder-draft.ID in the cache's folder, and whoever finds such a file unlocked removes it.
 */
#ifndef ARENA_DRAFT_H
#define ARENA_DRAFT_H

#include "arena/name.h"

struct draft {
    int folder, fd;
    uint64_t id;
    bool listed; /* It is in the folder, under its id. */
};

/*
 * Makes an empty file with mode 0600. Others can watch and cancel a draft only if it is listed.
 * Call draft_end() whatever the status.
 */
enum larder_status draft_start(struct draft *draft, const struct name *name, bool listed);

/* Gives it the name, or LARDER_EXISTS. AGAIN says that it has been removed. */
enum larder_status draft_link(struct draft *draft, const struct name *name);

/* Gives it the name in place of whatever has that. AGAIN says that it has been cancelled. */
enum larder_status draft_replace(struct draft *draft, const struct name *name);

/* Closes it, and removes it unless it has taken the name. */
void draft_end(struct draft *draft);

/* ---- Others' drafts ---- */

/* Opens the folder of a plain name or a path, for the calls below. Returns -1 on failure. */
int draft_folder(const struct name *name);

/* Says that work on our own draft goes on. Returns false if it has been cancelled. */
bool draft_touch(const struct draft *draft);

/* A number that changes while work on a listed draft goes on, or 0 if it is surely gone. */
uint64_t draft_progress(int folder, uint64_t id);

/* Removes a draft, so that it cannot take the name, and frees its memory. False if not allowed. */
bool draft_cancel(int folder, uint64_t id);

/* Removes the drafts of dead processes. */
void drafts_sweep(int folder);

#endif
