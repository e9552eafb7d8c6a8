/* Moving a collection of any size between a cache and a dump, a step at a time. */
#ifndef DUMP_MEMBERS_H
#define DUMP_MEMBERS_H

#include "dump/types.h"

/* The limits of one step. A collection within both is read, and stored, in one atomic call. */
enum { STEP_MEMBERS = 16384, STEP_BYTES = 1 << 20 };

/*
 * Writes a collection, whose lineage the caller has just read. Gives false if the key has since
 * been removed or replaced, or a list's elements have shifted. Anything written is then marked
 * DUMP_VOID (save_members.c).
 */
bool save_in_steps(struct blocks *out, struct larder *cache, const struct dump_item *item,
                   uint64_t lineage);

/* Writes a collection in one step whatever its size, for when save_in_steps() keeps failing. */
bool save_at_once(struct blocks *out, struct larder *cache, const struct dump_item *item);

/* As dump_load() (load_members.c). */
enum larder_status load_in_steps(struct loader *loader, const struct dump_item *item,
                                 enum larder_when when);

#endif
