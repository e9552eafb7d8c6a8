/*
 * A long change to a collection loses its compare-and-swap to every short one, and so might never
 * end. After many losses its writer puts a deadline in the key's record, and other writers of that
 * key stand back until then, or until the record changes.
 *
 * This is only manners: each write still takes effect in its own compare-and-swap. Readers, writers
 * of other keys, and whoever deletes or replaces the key take no notice. A turn runs out after
 * a few times what an attempt took, and at most PRIORITY_MAX. The deadline's low bits name the
 * writer's lane, so that the others go ahead sooner if it is stopped or killed.
 */
#ifndef TYPES_PRIORITY_H
#define TYPES_PRIORITY_H

#include "reclaim/write.h"

#define PRIORITY_MAX (LARDER_BUSY_MS * MILLISECOND)

/* Starts zeroed. */
struct priority {
    uint64_t until;          /* As last claimed. */
    uint64_t lost, quickest; /* When it last lost, and the shortest attempt so far. */
    uint64_t beat, heard;    /* Of the writer that it stands back for, and when that changed. */
    unsigned losses, claims, waits;
};

void priority_note_loss(struct priority *priority);

/* With the key's live record found: gives LARDER_OK to go ahead, or AGAIN to look again. */
enum larder_status priority_await(struct priority *priority, struct write *write);

/* Ends a turn in which nothing was written. */
void priority_give_up(const struct priority *priority, struct write *write);

#endif
