/* Is a piece a part of a version? Each piece says where to look. */
#include "tree/shape.h"

static bool has_piece(const struct arena *arena, const struct text *text, uint64_t name)
{
    return (name - text->blob) % NAME_STEP == 0 &&
           (name - text->blob) / NAME_STEP < blob_pieces(arena, text);
}

static bool reaches_blob(struct tree *tree, uint64_t order, uint64_t name)
{
    const struct arena *arena = tree->grove->arena;
    struct entry entry;

    for (tree_seek(tree, &(struct entry){.order = order});
         tree_entry(tree, &entry) && entry.order == order; tree_next(tree))
        if (has_piece(arena, &entry.name, name) || has_piece(arena, &entry.value, name))
            return true;
    return false;
}

static bool reaches_node(struct tree *tree, const struct node *node, uint64_t name)
{
    unsigned above = node->header.level + 1U;
    struct entry key, row;
    struct sight blob;

    if (tree->root == name)
        return true;
    /* A version that had the node would have its blobs. Without them, no search could decide. */
    node_entry(node, 0, &key);
    if ((key.name.blob && !piece_find(tree->grove->arena, key.name.blob, &blob)) ||
        !tree_open(tree) || above >= tree->height)
        return false;
    for (tree_seek_level(tree, above, &key);
         tree_entry_level(tree, above, &row) && tree_compare(tree, &row, &key) == 0;
         tree->path[above].at++)
        if (row.child == name)
            return true;
    return false;
}

bool trees_reach(struct arena *arena, const struct whole *whole, const struct record *piece)
{
    struct node stock[HEIGHT_MAX], node;
    struct grove grove;
    struct tree tree;

    if (piece->body_len < sizeof node.header)
        return false;
    shared_read(&node.header, piece->body, sizeof node.header);

    enum style style = node.header.style;
    if (style != STYLE_BLOB) {
        if (style > STYLE_BLOB || piece->body_len > NODE_MAX)
            return false;
        shared_read(node_body(&node), piece->body, piece->body_len);
        if (!node_accept(&node, style, piece->body_len) || node.header.count == 0)
            return false;
    }

    bool hashed = style == STYLE_HASHED || style == STYLE_BLOB;
    grove_start(&grove, arena, whole, stock, HEIGHT_MAX);
    tree_start(&tree, &grove, hashed ? STYLE_HASHED : style, whole->root[!hashed], 0);

    bool reached = style == STYLE_BLOB ? reaches_blob(&tree, node.header.label, piece_name(piece))
                                       : reaches_node(&tree, &node, piece_name(piece));
    grove_end(&grove);
    return reached || !grove_sound(&grove);
}
