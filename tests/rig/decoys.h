/*
 * A page that the index has given up may next hold a value with any bytes. The worst are those of
 * the page itself, or of an earlier state of it: they mislead a reader that does not check the
 * shape, and let a swap succeed that should never have been tried. Such a copy is a decoy.
 */
#ifndef RIG_DECOYS_H
#define RIG_DECOYS_H

#include "rig/operation.h"

/* Copies every page as it is now. */
void decoys_note(struct larder *cache);

/* Takes each of those that is gone and not pinned out of the pool, and puts its copy in it. */
void decoys_plant(struct larder *cache);

/* Asserts that nothing has written to a decoy. */
void decoys_verify(struct larder *cache);

/* The same, and gives them back to the pool. */
void decoys_collect(struct larder *cache);

#endif
