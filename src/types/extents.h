/*
 * An extent is a run of chunks with consecutive ids, which hold consecutive bytes of a string. Each
 * chunk has its offset within the extent in FIELD_NOTE.
 *
 * A set writes one extent: its ids follow the descriptor's, and root[0] counts them. Appends add
 * more. Then root[1] is the id of the directory, a chunk whose body is an array of all the extents.
 * Like any chunk it never changes, so a descriptor alone says which chunks its version has.
 */
#ifndef TYPES_EXTENTS_H
#define TYPES_EXTENTS_H

#include "store/chunks.h"

/* Each has over 1 KiB and is at most half as long as the one before, so a string needs no more. */
#define EXTENTS_MAX 20

struct extent {
    uint64_t first_id, count;
    uint64_t length; /* Of its part of the string. */
    uint64_t bytes;  /* What its chunks take in the log. */
};

struct extents {
    size_t count;
    struct extent at[EXTENTS_MAX];
};

static inline uint64_t extent_id(const struct extent *extent, uint64_t ordinal)
{
    return extent->first_id + ordinal * ID_STEP;
}

/*
 * Lists the extents of a string whose head holds its last `rest` bytes. Returns false if the
 * directory is missing, or the extents do not add up.
 */
bool extents_read(struct arena *arena, const struct descriptor *descriptor, size_t rest,
                  struct extents *extents);

/* Marks dead the extents from number `first` on, and the directory. */
void extents_mark_dead(struct write *write, const struct descriptor *descriptor,
                       const struct extents *extents, size_t first);

/* These two serve a string's struct shape. */
bool extents_reach(struct arena *arena, const struct descriptor *descriptor,
                   const struct record *chunk);
bool extents_mark_all_dead(struct write *write, const struct descriptor *descriptor);

#endif
