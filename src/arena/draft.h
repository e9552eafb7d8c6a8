/*
 * A draft is a new cache's file while it is being built. It then takes the cache's name atomically.
 * So a killed creator leaves a complete cache or none, and a killed replacer leaves the old cache
 * or the new one.
 *
 * Where possible a draft is an unnamed file (O_TMPFILE), so that a death leaves nothing behind.
 * Otherwise it is "listed" as .larder-draft.ID in the cache's folder, and whoever finds such a file
 * unlocked removes it.
 */
#ifndef ARENA_DRAFT_H
#define ARENA_DRAFT_H

#include "arena/name.h"

struct draft {
    int folder, fd;
    uint64_t id;
    bool listed; /* It has a .larder-draft.ID entry in the folder. */
};

/*
 * Makes an empty file with mode 0600. Others can watch and cancel a draft only if it is listed.
 * Call draft_end() whatever the status.
 */
enum larder_status draft_start(struct draft *draft, const struct name *name, bool listed);

/*
 * Gives the draft the cache's name. Returns LARDER_EXISTS if the name is taken, or AGAIN if another
 * process has removed the draft.
 */
enum larder_status draft_link(struct draft *draft, const struct name *name);

/* Renames the draft over the cache's name. Returns AGAIN if the draft has been cancelled. */
enum larder_status draft_replace(struct draft *draft, const struct name *name);

/* Closes the draft, and removes it unless it has taken the cache's name. */
void draft_end(struct draft *draft);

/* ---- Others' drafts ---- */

/* Opens the folder of a plain name or a path, for the calls below. Returns -1 on failure. */
int draft_folder(const struct name *name);

/* Shows others that our draft is making progress. Returns false if it has been cancelled. */
bool draft_touch(const struct draft *draft);

/* A number that changes while work on a listed draft goes on, or 0 if it is surely gone. */
uint64_t draft_progress(int folder, uint64_t id);

/* Removes a draft, so that it cannot take the name, and frees its memory. False if not allowed. */
bool draft_cancel(int folder, uint64_t id);

/* Removes the drafts of dead processes. */
void drafts_sweep(int folder);

#endif
