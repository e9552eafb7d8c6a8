/* Attaching to the arena at a name, and creating one there if need be. */
#ifndef ADMIN_OPEN_H
#define ADMIN_OPEN_H

#include "admin/upgrade.h"

/* What this particular open may do. It may be less than its request allows. */
struct opening {
    enum larder_creation creation; /* Any but LARDER_CREATE_ON_WRITE. */
    enum occasion occasion;
    bool with_keys; /* A reader of an older layout needs its keys, not only a description. */
};

/*
 * As larder_open(), but applies only the declarations that need a rebuild. The request must outlast
 * the arena. On failure, nothing is mapped.
 */
enum larder_status cache_attach(const struct request *request, struct opening opening,
                                struct arena *arena, struct legacy *legacy);

/*
 * Should a handle open its name again? Retires the arena if the file has been removed behind the
 * library's back, so that every other handle knows at once.
 */
bool cache_superseded(const struct name *name, struct arena *arena);

#endif
