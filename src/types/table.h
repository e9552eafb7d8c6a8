/* A table is a hashed tree of members by name: a hash, a set, or a large sorted set's scores. */
#ifndef TYPES_TABLE_H
#define TYPES_TABLE_H

#include "types/collection.h"

/* A member's order. It is keyed by the arena's secret, so no one can pick members that collide. */
static inline uint32_t table_order(const struct arena *arena, const void *name, size_t length)
{
    return (uint32_t)arena_hash(arena, name, length);
}

/* The same for a stored name, which may be a blob. */
uint32_t table_order_of(struct collection *it, const struct text *name);

/*
 * Puts the cursor at a member and gives its entry. If the member is absent, returns false, with the
 * cursor where it would go, and with its name and order in the entry.
 */
bool table_find(struct collection *it, const struct text *name, struct entry *entry);

/* Adds a member or replaces its value, and tells whether it is new. */
bool table_put(struct collection *it, const struct text *name, const struct text *value);

/* Removes the member at the cursor. */
void table_remove(struct collection *it, const struct entry *entry);

/* Removes the job's given members, and adds to it->answer how many were there. */
enum larder_status table_remove_given(struct collection *it);

enum larder_status table_has(struct collection *it, const struct text *name);

/* Copies an entry to the job's results. */
typedef void give_fn(struct collection *it, const struct entry *entry);
give_fn give_name, give_name_and_value;

enum larder_status table_give_all(struct collection *it, give_fn *give);

/* One step of a scan. Sets it->answer to the next cursor, which is 0 at the end. */
enum larder_status table_scan(struct collection *it, uint64_t cursor, uint64_t count,
                              give_fn *give);

#endif
