/*
 * A text too long for a node is a blob: chunks with consecutive names, all of one length but the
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

/* The length that the body of one of its chunks has. */
size_t blob_chunk_length(const struct arena *arena, const struct text *text, uint64_t ordinal);

/* Makes a caller's text a blob, if it is longer than `most`. */
void text_stow(struct txn *txn, struct text *text, size_t most, uint64_t order);

/* Retires its chunks, which can be read until the next version is published. */
void text_retire(struct txn *txn, const struct text *text);

/* Copies all of it. */
void text_copy(struct txn *txn, const struct text *text, void *buf);

/* As memcmp(), with a prefix before what it is a prefix of. */
int text_compare(struct txn *txn, const struct text *one, const struct text *other);

static inline bool text_equal(struct txn *txn, const struct text *one, const struct text *other)
{
    return one->length == other->length && text_compare(txn, one, other) == 0;
}

#endif
