/*
 * A transaction's private version of a key. For a struct key that has one, the store's reads and
 * writes go here and take no lane. So every call works in a transaction with no code of its own.
 *
 * Its record may be a copy of a head, whose chunks are still read from the log. A new string is
 * always a plain record, however long.
 */
#ifndef STORE_OVERLAY_H
#define STORE_OVERLAY_H

#include "store/snapshot.h"

/* A record whose body is on the heap. Starts zeroed, which is an absent key. */
struct private_record {
    bool live;
    struct record record;
    unsigned char *body;
    size_t capacity;
};

struct overlay {
    struct private_record now;
    bool changed;
    bool grows; /* Some change may not use the reserve. */

    /* If `unpacked`, this holds the record's members, and a large one's record only describes it.
     */
    struct collection *collection;
    bool unpacked;
};

/* Copies a record in. Its body may be the present one, or in the log. */
enum larder_status private_record_set(struct private_record *copy, const struct record *record);

/* A snapshot of it has no slot, and is always intact. */
static inline bool snapshot_is_private(const struct snapshot *snapshot)
{
    return !snapshot->word;
}

/* Tells if the key is live. If not, the snapshot's record is all zero. */
bool overlay_read(const struct arena *arena, const struct overlay *overlay,
                  struct snapshot *snapshot);

enum larder_status overlay_put(struct overlay *overlay, const struct record *draft, bool shrinks);
void overlay_remove(struct overlay *overlay);

#endif
