/*
 * Copying a cache into a new file, which then takes its name (succession.h). Only an opener that
 * finds nobody attached does this. It is needed for a size that resizing cannot reach, for a change
 * of the event ring, and for an older layout.
 */
#ifndef ADMIN_REBUILD_H
#define ADMIN_REBUILD_H

#include "admin/blueprint.h"
#include "admin/copy/copy.h"
#include "arena/draft.h"

/* Is nobody else attached, and does one of the request's declarations call for a new file? */
bool rebuild_wanted(struct arena *arena, const struct request *request, enum occasion occasion);

/*
 * Applies those declarations. The caller has mapped the arena, and has not joined it. On any status
 * but LARDER_OK the arena is as it was: AGAIN says that another process came first, and
 * LARDER_CHANGED that another process cancelled the rebuild.
 */
enum larder_status rebuild(struct arena *arena, const struct request *request,
                           enum occasion occasion);

/* ---- The steps, for a source of any layout ---- */

struct rebuilding {
    const struct name *name;
    int old;
    struct draft draft;
    struct blueprint *blueprint; /* The caller fills it in after rebuilding_begin(). */
    struct arena arena;
    struct copy copy; /* The caller runs it after rebuilding_build(). */
};

/*
 * After this succeeds, no opener changes the old file until rebuilding_end(). Call that whatever
 * the status.
 */
enum larder_status rebuilding_begin(struct rebuilding *job, const struct name *name, int old);

/* Makes the new arena. Returns LARDER_DENIED if it cannot have the old file's owner and group. */
enum larder_status rebuilding_build(struct rebuilding *job);

/*
 * If `status` is LARDER_OK, gives the new file the cache's name. Cleans up, and returns the
 * outcome.
 */
enum larder_status rebuilding_end(struct rebuilding *job, enum larder_status status);

#endif
