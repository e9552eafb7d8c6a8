/*
 * A counted copy-on-write B+tree, with one cursor. README.md says why it holds.
 *
 * A whole has up to two: root[0] is hashed and owns every blob, and root[1] is scored or listed.
 */
#ifndef TREE_TREE_H
#define TREE_TREE_H

#include "tree/blob.h"

#define NOWHERE UINT64_MAX

struct tree {
    struct txn *txn;
    enum style style;
    uint64_t root;  /* A node's name, or 0 for none. */
    uint64_t count; /* As given at the start, and kept up with each change. */
    bool changed;

    unsigned height;    /* 0 until the root is loaded. */
    uint64_t leaf_rank; /* Of the first entry in the cursor's leaf, or NOWHERE if not known. */
    struct {
        struct node *node;
        unsigned at;
    } path[HEIGHT_MAX]; /* The cursor, by level. */
};

static inline void tree_start(struct tree *tree, struct txn *txn, enum style style, uint64_t root,
                              uint64_t count)
{
    tree->txn = txn;
    tree->style = style;
    tree->root = root;
    tree->count = count;
    tree->changed = false;
    tree->height = 0;
    tree->leaf_rank = NOWHERE;
}

/* ---- Finding ---- */

/* Moves the cursor to the first entry that is not before a key. Only a scored tree uses the name.
 */
void tree_seek(struct tree *tree, const struct entry *key);

/* Moves it to a rank, which may be the end. A rank in the same leaf as the last costs nothing. */
void tree_place(struct tree *tree, uint64_t rank);

/* Gives the entry at the cursor. Returns false at the end, or after a failure. */
bool tree_entry(struct tree *tree, struct entry *entry);

/* Moves past the entry that tree_entry() has just given. */
static inline void tree_next(struct tree *tree)
{
    tree->path[0].at++;
}

static inline bool tree_get(struct tree *tree, uint64_t rank, struct entry *entry)
{
    tree_place(tree, rank);
    return tree_entry(tree, entry) || txn_fail(tree->txn, TXN_LOST);
}

uint64_t tree_rank(const struct tree *tree);

/* ---- Changing. The cursor must be moved anew after each. ---- */

/* Could a tree that is at most one draft leaf take such an entry, and stay so? */
bool tree_leaf_has_space(const struct tree *tree, size_t name_len, size_t value_len);

/* Each works at the cursor. The last two follow tree_entry(). */
void tree_insert(struct tree *tree, const struct entry *entry);
void tree_replace(struct tree *tree, const struct entry *entry);
void tree_remove(struct tree *tree);

void tree_remove_range(struct tree *tree, uint64_t rank, uint64_t count);

/* What the drafts will take as chunks. */
uint64_t tree_unsaved_bytes(const struct tree *tree);

/* Adds the drafts as chunks, and gives the root's name. This ends the tree's use. */
uint64_t tree_save(struct tree *tree);

/* ---- For the rest of the tree's room ---- */

/* Orders two keys. Labels wrap around, so a listed tree's must have been searched first. */
int tree_compare(const struct tree *tree, const struct entry *one, const struct entry *other);

/* Loads the root. Returns false if there is none. */
bool tree_open(struct tree *tree);

/* Gives the child that an inner node has at a row, which the caller releases unless a draft. */
struct node *tree_child(struct tree *tree, const struct node *parent, unsigned at);

/* The first of a node's entries that is not before a key. The root has been loaded. */
unsigned tree_lower_bound(const struct tree *tree, const struct node *node,
                          const struct entry *key);

/* Makes drafts of the cursor's nodes. Returns false if there are none. */
bool tree_draft_path(struct tree *tree);

/* Restores the invariant above a leaf that has changed. */
void tree_mend(struct tree *tree, bool shrank);

#endif
