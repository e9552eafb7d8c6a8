/* A set of items of one size, numbered from 0 in the order of their arrival. */
#ifndef MODEL_INTERN_H
#define MODEL_INTERN_H

#include <stddef.h>
#include <stdint.h>

/* Set the size, and zero the rest. */
struct interned {
    size_t size;
    uint32_t count, capacity;
    unsigned char *items;
    uint32_t *table; /* Twice the capacity. Each entry is 0, or an item's number plus one. */
};

/* Returns an item's number. A new item gets the old count, and may move the others. */
uint32_t intern(struct interned *set, const void *item);

static inline const void *interned_at(const struct interned *set, uint32_t number)
{
    return set->items + number * set->size;
}

/* Makes an array that is being filled in order long enough to have this index. */
void *extend(void *array, size_t index, size_t size);

#endif
