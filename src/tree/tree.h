/*
 * A counted copy-on-write B+tree, with one cursor. README.md says why it is correct.
 *
 * A collection has up to two trees: its descriptor's root[0] is hashed and owns every blob, and
 * root[1] is scored or listed. An entry's rank is its position in the tree, from 0.
 */
#ifndef TREE_TREE_H
#define TREE_TREE_H

#include "tree/blob.h"

#define NOWHERE UINT64_MAX

struct tree {
    struct txn *txn;
    enum style style;
    uint64_t root;  /* The root node's id, or 0 if the tree is empty. */
    uint64_t count; /* Entries: as given at the start, and updated by each change. */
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

/* Moves the cursor to the first entry that is not before a key. Only scored trees compare names. */
void tree_seek(struct tree *tree, const struct entry *key);

/* Moves the cursor to a rank, which may be the end. Within the same leaf, this loads nothing. */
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

/* ---- Changing. Each change invalidates the cursor. ---- */

/* For a tree that is empty or one draft leaf: would such an entry fit without a blob or a split? */
bool tree_leaf_has_space(const struct tree *tree, size_t name_len, size_t value_len);

/* Each works at the cursor. Replacing and removing need a successful tree_entry() first. */
void tree_insert(struct tree *tree, const struct entry *entry);
void tree_replace(struct tree *tree, const struct entry *entry);
void tree_remove(struct tree *tree);

void tree_remove_range(struct tree *tree, uint64_t rank, uint64_t count);

/* The bytes that the drafts will take as chunks. */
uint64_t tree_unsaved_bytes(const struct tree *tree);

/* Writes the drafts as chunks, and returns the root's id. The tree cannot be used afterwards. */
uint64_t tree_save(struct tree *tree);

/* ---- For the other files of src/tree ---- */

/* Compares two keys. A listed tree's root must be loaded, as labels count from its first one. */
int tree_compare(const struct tree *tree, const struct entry *one, const struct entry *other);

/* Loads the root. Returns false if there is none. */
bool tree_open(struct tree *tree);

/* Loads the child at a row of an inner node. The caller releases it, unless it is a draft. */
struct node *tree_child(struct tree *tree, const struct node *parent, unsigned at);

/* The first of a node's entries that is not before a key. The root has been loaded. */
unsigned tree_lower_bound(const struct tree *tree, const struct node *node,
                          const struct entry *key);

/* Makes drafts of the cursor's nodes. Returns false if there are none. */
bool tree_draft_path(struct tree *tree);

/* After the cursor's leaf has changed, splits or merges nodes and updates the rows above it. */
void tree_rebalance(struct tree *tree, bool shrank);

#endif
