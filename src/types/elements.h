/*
 * A list's elements by rank. They are in three parts: its left end, its tree and its right end.
 * The ends are in the head, so most pushes and pops write nothing else. A small list is a left end.
 *
 * An element's blob is owned by an entry of the hashed tree, since an element's own place has no
 * lasting key. The element's name is that entry's order: its ticket.
 */
#ifndef TYPES_ELEMENTS_H
#define TYPES_ELEMENTS_H

#include "types/collection.h"

/* The element is the entry's value. The rank is below the length. */
bool elements_get(struct collection *it, uint64_t rank, struct entry *entry);

void elements_insert(struct collection *it, uint64_t rank, const struct text *element);
void elements_remove(struct collection *it, struct run run);

/* Falls as elements come at the left and rises as they go, so that origin + rank stays put. */
static inline uint64_t elements_origin(const struct collection *it)
{
    return it->end[LEFT] ? it->end[LEFT]->header.label : 0;
}

/* Puts the hashed tree's cursor at the owner of an element's blob, or fails. */
bool elements_find_owner(struct collection *it, const struct entry *element);

#endif
