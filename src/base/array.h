/* Arrays on the heap that grow by doubling. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stddef.h>

/* The slow half of array_reserve(). */
void *array_grow(void *array, size_t *capacity, size_t needed, size_t element_size);

/*
 * Returns an array with capacity for at least `needed` elements, and updates *capacity. As with
 * realloc(), the array may start as NULL and may move. Returns NULL only if the heap is exhausted,
 * and then changes nothing.
 */
static inline void *array_reserve(void *array, size_t *capacity, size_t needed, size_t element_size)
{
    return array && needed <= *capacity ? array : array_grow(array, capacity, needed, element_size);
}

#endif
