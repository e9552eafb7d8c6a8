#include "base/array.h"

#include <stdlib.h>
#include <sys/param.h>

#define FIRST_BYTES 256 /* Skips the first few doublings. */

void *array_grow(void *array, size_t *capacity, size_t needed, size_t element_size)
{
    size_t grown = MAX(MAX(needed, 2 * *capacity), howmany(FIRST_BYTES, element_size));

    array = reallocarray(array, grown, element_size);
    if (array)
        *capacity = grown;
    return array;
}
