/* Reading the items of an arena of the present layout, to which nobody is writing. */
#ifndef ADMIN_COPY_EXPORT_H
#define ADMIN_COPY_EXPORT_H

#include "admin/copy/transit.h"
#include "arena/arena.h"

/*
 * Offers each item, oldest segment first, and changes nothing. Leases, cleared items and damaged
 * ones are left out. Returns LARDER_CHANGED if it notices a writer.
 */
enum larder_status export_walk(struct arena *arena, struct visitor *visitor);

#endif
