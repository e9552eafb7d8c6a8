/* Members by name: all of a hash or a set, and the scores of a large sorted set. */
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
 * Puts the cursor at a member and gives its entry. If there is none, it returns false, with the
 * cursor where that belongs and an entry that has the name and the order.
 */
bool table_find(struct collection *it, const struct text *name, struct entry *entry);

/* Adds a member or replaces its value, and tells whether it is new. */
bool table_put(struct collection *it, const struct text *name, const struct text *value);

/* Removes the member at the cursor. */
void table_remove(struct collection *it, const struct entry *entry);

/* Removes the given members, and answers with how many there were. */
enum larder_status table_remove_given(struct collection *it);

enum larder_status table_has(struct collection *it, const struct text *name);

/* Adds an entry to the job's members. */
typedef void give_fn(struct collection *it, const struct entry *entry);
give_fn give_name, give_name_and_value;

enum larder_status table_give_all(struct collection *it, give_fn *give);

/* Answers with the next cursor. */
enum larder_status table_scan(struct collection *it, uint64_t cursor, uint64_t count,
                              give_fn *give);

#endif
