/* Checking a collection. */
#ifndef TYPES_VERIFY_H
#define TYPES_VERIFY_H

#include "store/snapshot.h"

/* See `verify` in struct shape. */
const char *collection_verify(struct arena *arena, const struct snapshot *snapshot);

#endif
