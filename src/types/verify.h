/* Checking a collection. */
#ifndef TYPES_VERIFY_H
#define TYPES_VERIFY_H

#include "store/sight.h"

/* As in struct shape. */
const char *collection_verify(struct arena *arena, const struct sight *sight);

#endif
