/*
 * Copying a cache into a new file, which then takes its name (succession.h). Only an opener that
 * finds nobody attached does this. It serves a size out of reach, another ring and an older layout.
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
 * LARDER_CHANGED that one cancelled this.
 */
enum larder_status rebuild(struct arena *arena, const struct request *request,
                           enum occasion occasion);

/* ---- The steps, for a source of any layout ---- */

struct rebuilding {
    const struct name *name;
    int old;
    struct draft draft;
    struct blueprint *blueprint; /* For the caller to fill in, once it has begun. */
    struct arena arena;
    struct copy copy; /* For the caller to run, once it has built. */
};

/* From its return until rebuilding_end(), which any status needs, no opener changes the old file.
 */
enum larder_status rebuilding_begin(struct rebuilding *job, const struct name *name, int old);

/* Makes the new arena. Gives LARDER_DENIED if that could not have the old file's owner and group.
 */
enum larder_status rebuilding_build(struct rebuilding *job);

/* If all has gone well so far, gives the new file the name. Returns the outcome. */
enum larder_status rebuilding_end(struct rebuilding *job, enum larder_status status);

#endif
