/*
 * Writer priority. A long change to a key loses its compare-and-swap to every short one, and
 * so might never end. After many losses its writer claims priority by putting a deadline in the
 * key's record. Other writers of that key wait until then, or until the record changes.
 *
 * Advisory: correctness rests on each write's compare-and-swap. Readers, writers of other keys, and
 * whoever deletes or replaces the key ignore it. Priority lasts a few times as long as an attempt
 * took, and at most PRIORITY_MAX. The deadline's low bits name the writer's lane, so that the
 * others can go ahead sooner if that writer is stopped or killed. A transaction has no lane while
 * its steps run, so the others wait for all of its time.
 */
#ifndef TYPES_PRIORITY_H
#define TYPES_PRIORITY_H

#include "reclaim/write.h"

#define PRIORITY_MAX (LARDER_BUSY_MS * MILLISECOND)

/* Starts zeroed. */
struct priority {
    uint64_t until;          /* The deadline that this writer last claimed. */
    uint64_t lost, quickest; /* When it last lost, and its shortest attempt so far. */
    uint64_t beat, heard;    /* The awaited writer's lane beat, and when that last changed. */
    unsigned losses, claims, waits;
    bool laneless; /* It is a transaction's. */
};

void priority_note_loss(struct priority *priority);

/*
 * Waits for another writer's priority, or claims it, as needed. write->found must be the key's live
 * record. Gives LARDER_OK to go ahead, or AGAIN to look the key up again.
 */
enum larder_status priority_await(struct priority *priority, struct write *write);

/* The same, at the cost of one test while nobody has lost. */
static inline enum larder_status priority_heed(struct priority *priority, struct write *write)
{
    return caa_unlikely(write->found.record.field[FIELD_PRIORITY] | priority->losses)
               ? priority_await(priority, write)
               : LARDER_OK;
}

/* Removes this writer's deadline if it is still there, as when the call changed nothing. */
void priority_give_up(const struct priority *priority, struct write *write);

#endif
