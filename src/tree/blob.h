/*
 * A text too long for a node is a blob: chunks with consecutive ids, all of one length but the
 * last. Each begins with a node's header, whose label is the order of the hashed entry that owns
 * the blob. Other entries may share it.
 */
#ifndef TREE_BLOB_H
#define TREE_BLOB_H

#include "tree/txn.h"

/* How many chunks a text has, which is 0 unless it is a blob. */
uint64_t blob_chunks(const struct arena *arena, const struct text *text);

static inline uint64_t blob_chunk_id(const struct text *text, uint64_t ordinal)
{
    return text->blob + ordinal * ID_STEP;
}

/* The body length of one of a blob's chunks. */
size_t blob_chunk_length(const struct arena *arena, const struct text *text, uint64_t ordinal);

/* If a caller's text is longer than `most`, writes it as a blob owned by the entry of `order`. */
void text_store_if_long(struct txn *txn, struct text *text, size_t most, uint64_t order);

/* Writes the draft blobs that a node refers to, each only once, and gives the node their ids. */
void blobs_save(struct txn *txn, struct node *node);

/* Retires a blob's chunks. They can still be read until the next version is published. */
void text_retire(struct txn *txn, const struct text *text);

/* Copies the full text to buf. */
void text_copy(struct txn *txn, const struct text *text, void *buf);

/* Compares as memcmp() does. If one text is a prefix of the other, the shorter comes first. */
int text_compare(struct txn *txn, const struct text *one, const struct text *other);

static inline bool text_equal(struct txn *txn, const struct text *one, const struct text *other)
{
    return one->length == other->length && text_compare(txn, one, other) == 0;
}

#endif
