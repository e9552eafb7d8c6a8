/*
 * Does a version of a collection use a given chunk? The chunk's own first key says where to look.
 *
 * The cleaner asks this from deep inside any write, where it has no heap and little stack. So the
 * search keeps no path, only the root and the node that it is in, whatever the tree's height.
 */
#include "tree/shape.h"

#define SEARCH_NODES 3 /* The root, a parent and its child. */

/* A search for an entry that has this key, is on this level, and refers to the chunk `id`. */
struct search {
    struct tree tree;
    struct entry key;
    unsigned level;
    uint64_t id;
};

static bool has_chunk(const struct arena *arena, const struct text *text, uint64_t id)
{
    return (id - text->blob) % ID_STEP == 0 &&
           (id - text->blob) / ID_STEP < blob_chunks(arena, text);
}

static bool refers_to_chunk(const struct search *search, const struct entry *entry)
{
    const struct arena *arena = search->tree.txn->arena;

    if (search->level > 0)
        return entry->child == search->id;
    return has_chunk(arena, &entry->name, search->id) ||
           has_chunk(arena, &entry->value, search->id);
}

/* Releases a node and returns NULL. The root is kept, and returned. */
static struct node *release_unless_root(struct tree *tree, struct node *node)
{
    if (!node || node == tree->path[tree->height - 1].node)
        return node;
    txn_release(tree->txn, node);
    return NULL;
}

/* Loads a node again. Only damage can have changed it. */
static struct node *reload(struct tree *tree, uint64_t id, const struct node_header *before)
{
    struct node *node = txn_load(tree->txn, tree->style, id);

    if (node && memcmp(&node->header, before, sizeof *before) != 0)
        txn_fail(tree->txn, TXN_LOST);
    return txn_sound(tree->txn) ? node : NULL;
}

/*
 * Searches a node's subtree, and releases the node. A run of equal keys may start in the child
 * before the first row that matches. That child seldom has the answer, so it is tried last. Each
 * try after the first loads the node again.
 */
static bool search_node(struct search *search, struct node *node)
{
    struct tree *tree = &search->tree;
    const struct node_header header = node->header;
    uint64_t id = node->id;
    unsigned first = tree_lower_bound(tree, node, &search->key), end = first;
    bool found = false;
    struct entry entry;

    for (; !found && end < header.count; end++) {
        node_entry(node, end, &entry);
        if (tree_compare(tree, &entry, &search->key) != 0)
            break;
        found = header.level == search->level && refers_to_chunk(search, &entry);
    }
    while (!found && header.level > search->level && end > 0 && end-- >= first) {
        node = node ? node : reload(tree, id, &header);

        struct node *child = node ? tree_child(tree, node, end) : NULL;
        if (!child)
            return false;
        node = release_unless_root(tree, node);
        found = search_node(search, child);
    }
    release_unless_root(tree, node);
    return found;
}

static bool search_tree(struct search *search)
{
    struct tree *tree = &search->tree;

    return tree_open(tree) && search->level < tree->height &&
           search_node(search, tree->path[tree->height - 1].node);
}

static bool reaches_blob(struct search *search, uint64_t order)
{
    search->key = (struct entry){.order = order};
    search->level = 0;
    return search_tree(search);
}

static bool reaches_node(struct search *search, const struct node *node)
{
    struct snapshot blob;

    if (search->tree.root == search->id)
        return true;
    node_entry(node, 0, &search->key);
    search->level = node->header.level + 1U;
    /*
     * If the key's blob is gone, so is any version with this node, and a search could not compare.
     */
    if (search->key.name.blob && !chunk_find(search->tree.txn->arena, search->key.name.blob, &blob))
        return false;
    return search_tree(search);
}

bool trees_reach(struct arena *arena, const struct descriptor *descriptor,
                 const struct record *chunk)
{
    struct node stock[SEARCH_NODES], node;
    struct txn txn;
    struct search search;

    if (chunk->body_len < sizeof node.header)
        return false;
    shared_read(&node.header, chunk->body, sizeof node.header);

    enum style style = node.header.style;
    if (style != STYLE_BLOB) {
        if (style > STYLE_BLOB || chunk->body_len > NODE_MAX)
            return false;
        shared_read(node_body(&node), chunk->body, chunk->body_len);
        if (!node_accept(&node, style, chunk->body_len) || node.header.count == 0)
            return false;
    }

    bool hashed = style == STYLE_HASHED || style == STYLE_BLOB;
    txn_start(&txn, arena, descriptor, stock, SEARCH_NODES);
    search.id = chunk_id(chunk);
    tree_start(&search.tree, &txn, hashed ? STYLE_HASHED : style, descriptor->root[!hashed], 0);

    bool reached = style == STYLE_BLOB ? reaches_blob(&search, node.header.label)
                                       : reaches_node(&search, &node);
    txn_end(&txn);
    return reached || !txn_sound(&txn);
}
