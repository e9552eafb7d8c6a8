/* Making a cache's file. */
#ifndef ADMIN_CREATE_H
#define ADMIN_CREATE_H

#include "admin/blueprint.h"
#include "arena/draft.h"

/* Formats a draft as an empty cache, and maps it. Call arena_unmap() whatever the status. */
enum larder_status cache_build(const struct draft *draft, const struct name *name,
                               const struct blueprint *blueprint, struct arena *arena);

/*
 * Creates an empty cache at a free name. Returns LARDER_EXISTS if the name is taken, or AGAIN if
 * another process removed the draft.
 */
enum larder_status cache_create(const struct name *name, const struct blueprint *blueprint);

/* Makes an anonymous cache, as its request says. Unmap the arena whatever the status. */
enum larder_status cache_create_anonymous(const struct request *request, struct arena *arena);

/* Makes an arena in private memory, as arena_map_private() does. */
enum larder_status cache_create_private(const struct blueprint *blueprint, int fd, const char *path,
                                        struct arena *arena);

/* Reserves the memory of an anonymous cache that deferred this until its first write. */
enum larder_status cache_reserve(struct arena *arena, const char *path);

/*
 * Serialises creators, or many workers starting at once would each reserve the whole size. The lock
 * is advisory, so a holder that is stopped is waited for only until creation_deadline(). Returns
 * the descriptor to give creation_unlock().
 */
int creation_lock(const struct request *request);
void creation_unlock(int lock);

/* When a creator of this size that starts now will have finished, unless it is stopped. */
uint64_t creation_deadline(uint64_t size);

#endif
