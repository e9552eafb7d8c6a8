/* Adding, moving, resizing and removing a cache's disk tier. */
#ifndef ADMIN_TIER_H
#define ADMIN_TIER_H

#include "admin/request.h"
#include "arena/access.h"
#include "log/tier.h"
#include "policy/policy.h"

/* ---- A live cache ---- */

/*
 * As larder_set_disk(). The path is absolute or NULL, and the size a setting or 0. `waits` is as
 * for keeper_begin().
 */
enum larder_status tier_configure(struct arena *arena, const struct name *name, const char *path,
                                  uint64_t size, bool waits);

/* Does the tier's file need making again, or bringing back to its size? */
bool tier_needs_repair(struct arena *arena);

/* Gives the tier's file the arena's owner and mode. */
void tier_follow_access(struct arena *arena);

/* Would the policy protect a key that is on the disk? Scans the cache. See store_read(). */
bool tier_holds_protected(struct arena *arena, const struct policy *policy, bool only_look);

/* ---- A new file for the cache ---- */

struct tier_plan {
    struct tier_file file; /* What the new arena gets. At first, what the old one had. */
    uid_t old_owner;

    /* Set by tier_plan_begin(). */
    bool open;
    int fd;
    struct tier_file old;
    uid_t owner;
};

/*
 * Makes or finds the file that the request asks for, without harm to the old cache's values. Call
 * tier_plan_end() whatever the status.
 */
enum larder_status tier_plan_begin(struct tier_plan *plan, const struct request *request,
                                   const struct file_access *access);

/* Gives the file the owner and mode of the new arena's. That is not undone, so call it last. */
enum larder_status tier_plan_share(const struct tier_plan *plan, int arena_fd);

/* Gives up what the old cache had if the new one has been made, and otherwise what the new had. */
void tier_plan_end(const struct tier_plan *plan, bool made);

#endif
