/*
 * Filling a struct larder_members. Its storage moves as it grows, so until members_finish() each
 * member's reserve[0] holds an offset in place of the pointers.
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

/* Appends a copy of a member. The value may be NULL. A failure is recorded in the transaction. */
void members_add(struct larder_members *members, struct txn *txn, const struct text *bytes,
                 const struct text *value, double score);

/* Appends a copy of a member's bytes, which must be set. Returns false if out of memory. */
bool members_add_copy(struct larder_members *members, const struct larder_member *member);

void members_reverse(struct larder_members *members);
void members_shuffle(struct larder_members *members);

/* Turns the offsets into pointers or, unless status is LARDER_OK, empties. Returns status. */
enum larder_status members_finish(struct larder_members *members, enum larder_status status);

void members_free(struct larder_members *members);

#endif
