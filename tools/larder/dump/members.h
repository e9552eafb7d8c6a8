/* Moving a collection of any size between a cache and a dump, a step at a time. */
#ifndef DUMP_MEMBERS_H
#define DUMP_MEMBERS_H

#include "dump/types.h"

/* What one step holds. A collection within both is read, and stored, in one atomic call. */
enum { STEP_MEMBERS = 16384, STEP_BYTES = 1 << 20 };

/*
 * Writes the collection that a peek has just given this lineage. Gives false if the key has gone,
 * been replaced or shifted since, and then anything written is void (save_members.c).
 */
bool save_in_steps(struct blocks *out, struct larder *cache, const struct dump_item *item,
                   uint64_t lineage);

/* The same in one step whatever its size, for a key that keeps foiling the above. */
bool save_at_once(struct blocks *out, struct larder *cache, const struct dump_item *item);

/* As dump_load() (load_members.c). */
enum larder_status load_in_steps(struct loader *loader, const struct dump_item *item,
                                 enum larder_when when);

#endif
