#include "intern.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static void *or_exit(void *memory)
{
    if (!memory)
        err(2, "the model has too many states");
    return memory;
}

void *extend(void *array, size_t index, size_t size)
{
    return index & (index - 1) ? array : or_exit(realloc(array, (2 * index + 1) * size));
}

/* The last few bytes of an odd size are only compared. */
static uint32_t hash_of(const unsigned char *item, size_t size)
{
    uint64_t hash = 0;

    for (size_t at = 0; at + sizeof(uint32_t) <= size; at += sizeof(uint32_t)) {
        uint32_t part;

        memcpy(&part, item + at, sizeof part);
        hash = (hash + part) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

/* The entry that has this item, or the empty one where it belongs. */
static uint32_t *entry_for(const struct interned *set, const void *item)
{
    for (uint32_t at = hash_of(item, set->size);; at++) {
        uint32_t *entry = &set->table[at & (2 * set->capacity - 1)];

        if (!*entry || memcmp(interned_at(set, *entry - 1), item, set->size) == 0)
            return entry;
    }
}

static void grow(struct interned *set)
{
    set->capacity = set->capacity ? 4 * set->capacity : 1024;
    set->items = or_exit(realloc(set->items, set->capacity * set->size));
    free(set->table);
    set->table = or_exit(calloc(2 * (size_t)set->capacity, sizeof *set->table));
    for (uint32_t number = 0; number < set->count; number++)
        *entry_for(set, interned_at(set, number)) = number + 1;
}

uint32_t intern(struct interned *set, const void *item)
{
    if (set->count == set->capacity)
        grow(set);

    uint32_t *entry = entry_for(set, item);
    if (!*entry) {
        memcpy(set->items + set->count * set->size, item, set->size);
        *entry = ++set->count;
    }
    return *entry - 1;
}
