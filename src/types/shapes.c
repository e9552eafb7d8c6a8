#include "types/shapes.h"

#include "tree/shape.h"
#include "types/chain.h"
#include "types/verify.h"

static bool bury_table(struct write *write, const struct whole *whole)
{
    return trees_bury(write, whole, STYLE_SCORED);
}

static bool bury_list(struct write *write, const struct whole *whole)
{
    return trees_bury(write, whole, STYLE_LISTED);
}

static const struct shape table_shape = {trees_reach, bury_table, collection_verify};
static const struct shape list_shape = {trees_reach, bury_list, collection_verify};

const struct shape *const shapes[KIND_ITEMS] = {
    [LARDER_STRING] = &chain_shape, [LARDER_HASH] = &table_shape, [LARDER_LIST] = &list_shape,
    [LARDER_SET] = &table_shape,    [LARDER_ZSET] = &table_shape,
};
