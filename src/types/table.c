#include "types/table.h"

#include <stdlib.h>

uint32_t table_order_of(struct collection *it, const struct text *name)
{
    if (!name->blob)
        return table_order(it->arena, name->bytes, name->length);

    void *bytes = calloc(1, name->length);
    if (!bytes)
        return txn_out_of_memory(&it->txn);
    text_copy(&it->txn, name, bytes);

    uint32_t order = table_order(it->arena, bytes, name->length);
    free(bytes);
    return order;
}

/* A small table keeps its members in insertion order, as users of Redis expect. */
static bool find_in_leaf(struct tree *tree, uint32_t order, const struct text *name,
                         struct entry *entry)
{
    for (unsigned at = 0; at < tree->count; at++)
        if (node_order(draft_by_id(tree->root), at) == order && tree_get(tree, at, entry) &&
            text_equal(tree->txn, &entry->name, name))
            return true;
    tree_place(tree, tree->count);
    return false;
}

static bool find_in_tree(struct tree *tree, uint32_t order, const struct text *name,
                         struct entry *entry)
{
    for (tree_seek(tree, &(struct entry){.order = order});
         tree_entry(tree, entry) && entry->order == order; tree_next(tree))
        if (text_equal(tree->txn, &entry->name, name))
            return true;
    return false;
}

bool table_find(struct collection *it, const struct text *name, struct entry *entry)
{
    uint32_t order = table_order_of(it, name);

    if ((it->small ? find_in_leaf : find_in_tree)(&it->hashed, order, name, entry))
        return true;
    *entry = (struct entry){.order = order, .name = *name};
    return false;
}

/* Turns a small table into a large one, whose members are sorted by hash. */
static void enlarge(struct collection *it)
{
    const struct node *leaf = it->hashed.root ? draft_by_id(it->hashed.root) : NULL;
    struct entry entry;

    it->small = false;
    tree_start(&it->hashed, &it->txn, STYLE_HASHED, 0, 0);
    for (unsigned at = 0; leaf && at < leaf->header.count; at++) {
        node_entry(leaf, at, &entry);
        tree_seek(&it->hashed, &entry);
        tree_insert(&it->hashed, &entry);
    }
}

bool table_put(struct collection *it, const struct text *name, const struct text *value)
{
    struct entry entry;
    bool found = table_find(it, name, &entry);

    if (found && text_equal(&it->txn, &entry.value, value))
        return false;
    if (it->small && !tree_leaf_has_space(&it->hashed, name->length, value->length)) {
        enlarge(it);
        found = table_find(it, name, &entry);
    }
    if (found)
        text_retire(&it->txn, &entry.value);
    else
        text_store_if_long(&it->txn, &entry.name, SHORT_NAME, entry.order);
    entry.value = *value;
    text_store_if_long(&it->txn, &entry.value, SHORT_VALUE, entry.order);
    (found ? tree_replace : tree_insert)(&it->hashed, &entry);
    return !found;
}

void table_remove(struct collection *it, const struct entry *entry)
{
    text_retire(&it->txn, &entry->name);
    text_retire(&it->txn, &entry->value);
    tree_remove(&it->hashed);
}

enum larder_status table_remove_given(struct collection *it)
{
    struct entry entry;

    for (size_t i = 0; i < it->job->count && txn_sound(&it->txn); i++) {
        struct text name = member_text(&it->job->given[i]);

        if (table_find(it, &name, &entry)) {
            table_remove(it, &entry);
            it->answer++;
        }
    }
    return LARDER_OK;
}

enum larder_status table_has(struct collection *it, const struct text *name)
{
    struct entry entry;

    return table_find(it, name, &entry) ? LARDER_OK : LARDER_MISS;
}

void give_name(struct collection *it, const struct entry *entry)
{
    members_add(it->job->members, &it->txn, &entry->name, NULL, 0);
}

void give_name_and_value(struct collection *it, const struct entry *entry)
{
    members_add(it->job->members, &it->txn, &entry->name, &entry->value, 0);
}

enum larder_status table_give_all(struct collection *it, give_fn *give)
{
    struct entry entry;

    for (uint64_t rank = 0; rank < it->hashed.count && tree_get(&it->hashed, rank, &entry); rank++)
        give(it, &entry);
    return LARDER_OK;
}

/*
 * The cursor is the next member's order. So a step never ends between members of equal order, and
 * no cursor is 0 before the end.
 */
enum larder_status table_scan(struct collection *it, uint64_t cursor, uint64_t count, give_fn *give)
{
    const struct larder_members *members = it->job->members;
    struct tree *tree = &it->hashed;
    struct entry entry;

    if (it->small)
        return table_give_all(it, give);
    for (tree_seek(tree, &(struct entry){.order = cursor}); tree_entry(tree, &entry);
         tree_next(tree)) {
        if (entry.order < cursor || members->count == tree->count)
            return TXN_LOST;
        if (entry.order > cursor && members->count > 0 &&
            (members->count >= count || members->used >= SCAN_BYTES))
            return collection_answer(it, entry.order);
        cursor = entry.order;
        give(it, &entry);
    }
    return LARDER_OK;
}
