/* How each kind of value is laid out in chunks: what the store is handed. */
#ifndef TYPES_SHAPES_H
#define TYPES_SHAPES_H

#include "store/chunks.h"

extern const struct shape *const shapes[KIND_ITEMS];

#endif
