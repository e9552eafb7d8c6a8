/*
 * A text too long for a node is a blob: pieces with consecutive names, all of one length but the
 * last. Each begins with a node's header, whose label is the order of the hashed entry that owns
 * the blob. Other entries may share it.
 */
#ifndef TREE_BLOB_H
#define TREE_BLOB_H

#include "tree/grove.h"

/* How many pieces a text has, which is 0 unless it is a blob. */
uint64_t blob_pieces(const struct arena *arena, const struct text *text);

static inline uint64_t blob_piece_name(const struct text *text, uint64_t ordinal)
{
    return text->blob + ordinal * NAME_STEP;
}

/* The length that the body of one of its pieces has. */
size_t blob_piece_length(const struct arena *arena, const struct text *text, uint64_t ordinal);

/* Makes a caller's text a blob, if it is longer than `most`. */
void text_stow(struct grove *grove, struct text *text, size_t most, uint64_t order);

/* Retires its pieces, which can be read until the next version is published. */
void text_retire(struct grove *grove, const struct text *text);

/* Copies all of it. */
void text_copy(struct grove *grove, const struct text *text, void *buf);

/* As memcmp(), with a prefix before what it is a prefix of. */
int text_compare(struct grove *grove, const struct text *one, const struct text *other);

static inline bool text_equal(struct grove *grove, const struct text *one, const struct text *other)
{
    return one->length == other->length && text_compare(grove, one, other) == 0;
}

#endif
