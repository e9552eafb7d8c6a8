/*
 * A reader of much of a collection can lose to writers again and again, and a read-only one cannot
 * ask for a hold. But a name always stands for the same bytes, so it can keep what it has copied.
 * Each later round copies only what has changed since, until one version is all here.
 */
#ifndef TREE_STASH_H
#define TREE_STASH_H

#include <bsd/sys/tree.h>

#include "tree/grove.h"

struct stashed {
    RB_ENTRY(stashed) links;
    struct stashed *older;
    uint64_t name;
    unsigned round; /* In which it was last looked below. */
    bool complete;  /* All that is below it has been copied too. */
    size_t length;
    unsigned char body[];
};

/* Starts zeroed. */
struct stash {
    RB_HEAD(copies, stashed) copies;
    struct stashed *newest;
    uint64_t id, bytes;
    unsigned round;
};

struct stashed *stash_find(struct stash *stash, uint64_t name);

/* Copies what it can of a version, and has the grove read from that. Fails unless it got all. */
void stash_gather(struct stash *stash, struct grove *grove, const struct whole *whole,
                  enum style ordered);

/* Frees the copies. The count of rounds goes on. */
void stash_empty(struct stash *stash);

#endif
