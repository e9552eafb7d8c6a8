/*
 * One process's addresses for a file that may grow. It maps no more than the file has.
 *
 * When the file has grown, all of it is mapped again elsewhere, and `base` moves there, even in the
 * middle of a call. Both mappings show the same pages, so pointers into the old one stay good until
 * the handle unmaps it after a grace period. Only the header and the regions never move: they stay
 * in the first mapping. So never compare pointers to records or slots.
 */
#ifndef ARENA_MAPPING_H
#define ARENA_MAPPING_H

#include "arena/layout.h"

#define STALE_MAX 16 /* Stale ranges beyond this many are never unmapped. */

struct range {
    unsigned char *start;
    uint64_t bytes;
};

struct mapping {
    unsigned char *base;
    uint64_t limit; /* Every offset below this is in the file, and mapped. It only rises. */
    uint64_t bytes; /* The length of the mapping at base. */
    unsigned char *first;
    int protection;

    struct range fixed[2];         /* What stays of the first mapping, once base has moved. */
    struct range stale[STALE_MAX]; /* Old mappings that await unmapping, oldest first. */
    unsigned stale_count;
};

/*
 * Maps a file's first `blocks`, or private zeros if fd is -1. On failure, returns false and sets
 * errno.
 */
bool mapping_start(struct mapping *mapping, const struct layout *layout, uint32_t blocks, int fd,
                   bool writable);

/* Raises the limit to `blocks`, which the file must have. fd may be -1. Thread-safe. */
bool mapping_extend(struct mapping *mapping, const struct layout *layout, uint32_t blocks, int fd);

/* Unmaps the `count` oldest stale ranges. No call may still be using them. */
void mapping_unmap_stale(struct mapping *mapping, unsigned count);

void mapping_end(struct mapping *mapping);

#endif
