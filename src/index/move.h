/*
 * Moving one key from the draining page to the new table, in four swaps:
 *
 *        old slot      new slot     a death or a stop after it leaves
 *   1    the key       COPY(lane)   a slot that all ignore, which recovery withdraws
 *   2    MOVED(lane)   COPY         a readable key; any writer does 3 and 4, needing no space
 *   3    MOVED         the key      the same
 *   4    empty         the key      nothing
 *
 * A slot of the draining page never gets another key, so a mover need not pin the record.
 */
#ifndef INDEX_MOVE_H
#define INDEX_MOVE_H

#include "index/probe.h"

/*
 * Moves a key, or ends another's move of it. The place has the key's hash, and its page is in
 * PIN_OLD_PAGE. Does nothing if the slot has changed. Returns false if the new page has no vacancy.
 */
bool move_key(struct arena *arena, struct lane *lane, const struct place *old, uint64_t seen);

/*
 * Does swaps 3 and 4 for a MOVED word that was loaded under the place's shape. Neither page nor the
 * record's location may be reused meanwhile.
 */
void move_finish(struct arena *arena, const struct place *old, uint64_t moved);

/* The same, but it pins the two pages itself. */
void move_help(struct arena *arena, struct lane *lane, const struct place *old, uint64_t moved);

/* Ends or undoes the move that a lane's dead holder was making. */
void move_recover(struct arena *arena, struct lane *lane);

#endif
