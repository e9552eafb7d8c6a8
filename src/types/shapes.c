#include "types/shapes.h"

#include "tree/shape.h"
#include "types/chain.h"
#include "types/verify.h"

static bool mark_table_dead(struct write *write, const struct descriptor *descriptor)
{
    return trees_mark_dead(write, descriptor, STYLE_SCORED);
}

static bool mark_list_dead(struct write *write, const struct descriptor *descriptor)
{
    return trees_mark_dead(write, descriptor, STYLE_LISTED);
}

static const struct shape table_shape = {trees_reach, mark_table_dead, collection_verify};
static const struct shape list_shape = {trees_reach, mark_list_dead, collection_verify};

const struct shape *const shapes[KIND_ITEMS] = {
    [LARDER_STRING] = &chain_shape, [LARDER_HASH] = &table_shape, [LARDER_LIST] = &list_shape,
    [LARDER_SET] = &table_shape,    [LARDER_ZSET] = &table_shape,
};
