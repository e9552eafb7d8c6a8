/* Removing a cache, or replacing it with an empty one. */
#ifndef ADMIN_REMOVE_H
#define ADMIN_REMOVE_H

#include "admin/request.h"

/* As larder_remove(). */
enum larder_status cache_remove(const struct name *name);

/*
 * Puts an empty cache at the name, with the old one's settings unless the request gives others.
 * Those count as an administrator's change. Returns AGAIN if another process changed the name
 * first.
 */
enum larder_status cache_replace(const struct request *request);

/* As file_retire(), for a file of any layout that this release reads. */
void cache_retire(int fd);

#endif
