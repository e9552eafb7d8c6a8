/* Deciding when the index migrates, and to what size. */
#ifndef RECLAIM_SIZING_H
#define RECLAIM_SIZING_H

#include "store/migrate.h"

/* How many pages this many slots should have. */
uint32_t sizing_pages_for(const struct arena *arena, uint64_t slots);

/* Is the index so full that lookups would be slow, even after any migration? */
bool sizing_overloaded(const struct arena *arena);

/* Plans a greater table if this one is too full. Returns false if it is, and cannot grow. */
bool sizing_grow(struct write *write);

/* Plans a smaller table if the log needs the pages, as it does if it is about to evict. */
void sizing_shrink(struct write *write, bool evicting);

/* Plans a table as near to this size as one migration can reach. */
void sizing_plan(struct arena *arena, const struct migration *now, uint32_t pages);

/* Each of these does some work and returns true, or returns false if it cannot help. */

/* Works on any migration. New pages leave `keep` segments free. */
bool sizing_migrate(struct write *write, unsigned keep);

/* The same, but only on one that gives pages back. */
bool sizing_release(struct write *write, unsigned keep);

/* Works toward a slot for an insert that has found the index crowded. */
bool sizing_relieve(struct write *write);

/* For items that would not otherwise fit: gives the log every page that the index can spare. */
bool sizing_squeeze(struct write *write);

#endif
