/* The shape of each type. The store is a lower layer, so it gets this table as arena->shapes. */
#ifndef TYPES_SHAPES_H
#define TYPES_SHAPES_H

#include "store/chunks.h"

extern const struct shape *const shapes[KIND_ITEMS];

#endif
