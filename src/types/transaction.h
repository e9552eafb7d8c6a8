/*
 * A transaction on one key. It copies the key's record twice: as the base, and into an overlay
 * (store/overlay.h) for the steps to change. A collection stays unpacked from step to step, so its
 * changes are drafts of nodes and blobs on the heap, and cost what they would in one call.
 *
 * The commit is an ordinary write, which goes ahead only if the key's record equals the base. Equal
 * records are equal values, as a chunk id stands for the same bytes for ever. So the steps would do
 * just the same if they ran at that instant, whatever came between, and a record that the cleaner
 * has moved is no conflict. A transaction that changes nothing took effect when it read the base.
 *
 * Crash: before the commit, nothing but perhaps a claim of priority, which runs out.
 */
#ifndef TYPES_TRANSACTION_H
#define TYPES_TRANSACTION_H

#include "store/overlay.h"
#include "types/collection.h"

struct transaction {
    struct private_record base;
    struct overlay overlay;
    bool torn; /* A step has missed a chunk of the base. */

    struct priority priority;
    uint64_t starving_since; /* When it first claimed priority. */
    struct collection collection;
};

void transaction_start(struct transaction *transaction);
void transaction_end(struct transaction *transaction);

/* None of these keys has an overlay. */

/* Drops any changes, and takes the key's present version. */
enum larder_status transaction_load(struct transaction *transaction, struct arena *arena,
                                    const struct key *key);

/* The same after a conflict. It may first claim priority, or give up with LARDER_BUSY. */
enum larder_status transaction_retry(struct transaction *transaction, struct arena *arena,
                                     const struct key *key);

/* Publishes the changes of one that is not torn, or gives LARDER_CONFLICT. Either spends them. */
enum larder_status transaction_commit(struct transaction *transaction, struct arena *arena,
                                      const struct key *key);

/* Gives up the priority that it has claimed. */
enum larder_status transaction_yield(struct transaction *transaction, struct arena *arena,
                                     const struct key *key);

#endif
