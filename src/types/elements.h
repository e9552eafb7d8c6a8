/*
 * A list's elements by rank. A list has three parts: a left end, a tree and a right end. The ends
 * are in the head, so most pushes and pops write nothing else. A small list has only a left end.
 *
 * A blob needs an owner with a lasting key, and an element's rank keeps changing. So an entry of
 * the hashed tree owns it. That entry's order is the ticket, which the element keeps as its name.
 */
#ifndef TYPES_ELEMENTS_H
#define TYPES_ELEMENTS_H

#include "types/collection.h"

/* Gets the element at a rank, which must be below the length, as entry->value. */
bool elements_get(struct collection *it, uint64_t rank, struct entry *entry);

void elements_insert(struct collection *it, uint64_t rank, const struct text *element);
void elements_remove(struct collection *it, struct run run);

/*
 * Falls with each push at the left and rises with each pop there, so that an element's origin +
 * rank stays the same. Scan cursors rely on that.
 */
static inline uint64_t elements_origin(const struct collection *it)
{
    return it->end[LEFT] ? it->end[LEFT]->header.label : 0;
}

/* Puts the hashed tree's cursor at the owner of an element's blob, or fails. */
bool elements_find_owner(struct collection *it, const struct entry *element);

#endif
