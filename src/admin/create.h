/* Making a cache's file. */
#ifndef ADMIN_CREATE_H
#define ADMIN_CREATE_H

#include "admin/blueprint.h"
#include "arena/draft.h"

/* Makes a draft an empty cache, and maps it for this process alone. Unmap it whatever the status.
 */
enum larder_status cache_build(const struct draft *draft, const struct name *name,
                               const struct blueprint *blueprint, struct arena *arena);

/* Puts an empty cache at a name that has none. Gives LARDER_EXISTS if it has one, or AGAIN. */
enum larder_status cache_create(const struct name *name, const struct blueprint *blueprint);

/* Makes an anonymous cache, as its request says. Unmap the arena whatever the status. */
enum larder_status cache_create_anonymous(const struct request *request, struct arena *arena);

/* Makes an arena in private memory, on the terms of arena_map_private(). */
enum larder_status cache_create_private(const struct blueprint *blueprint, int fd, const char *path,
                                        struct arena *arena);

/* Reserves the memory of an anonymous cache that has put that off. */
enum larder_status cache_reserve(struct arena *arena, const char *path);

/*
 * Creators take turns, or many workers starting at once would each reserve the whole size. Nothing
 * else depends on the turn, so one who is stopped is waited for only so long.
 */
int creation_lock(const struct request *request);
void creation_unlock(int turn);

/* By when a creator of this size that starts now has finished, unless it is stopped. */
uint64_t creation_deadline(uint64_t size);

#endif
