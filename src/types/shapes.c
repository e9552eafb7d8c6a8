#include "types/shapes.h"

#include "types/chain.h"

const struct shape *const shapes[KIND_ITEMS] = {&chain_shape, &chain_shape, &chain_shape,
                                                &chain_shape, &chain_shape};
