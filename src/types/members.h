/*
 * Filling a struct larder_members. Its storage moves as it grows, so until it is finished each
 * member's reserve holds an offset in place of the pointers.
 */
#ifndef TYPES_MEMBERS_H
#define TYPES_MEMBERS_H

#include "tree/blob.h"

static inline struct text member_text(const struct larder_member *member)
{
    return text_of(member->bytes, member->length);
}

static inline void members_clear(struct larder_members *members)
{
    members->count = members->used = 0;
}

/* The value may be NULL. A failure is the tree transaction's. */
void members_add(struct larder_members *members, struct txn *txn, const struct text *bytes,
                 const struct text *value, double score);

/* Adds the bytes of a finished member. Returns false if the heap has no room. */
bool members_add_copy(struct larder_members *members, const struct larder_member *member);

void members_reverse(struct larder_members *members);
void members_shuffle(struct larder_members *members);

/* Sets the pointers or, unless the status is LARDER_OK, leaves none. Passes the status on. */
enum larder_status members_finish(struct larder_members *members, enum larder_status status);

void members_free(struct larder_members *members);

#endif
