/*
 * The keeper is the one process that may change the tier's file, or switch to a policy that
 * protects some keys. No stub is swapped in meanwhile:
 *
 *   keeper    take the word; wait until no lane is flagged; look at the stubs
 *   spiller   flag its lane; give up if the word is taken; swap stubs in; clear the flag
 *
 * Each side has a full barrier after its first step, so at least one sees the other.
 *
 * Crash: a dead keeper counts as none, and a keeper clears the flag of a lane that it can take.
 */
#ifndef DISK_KEEPER_H
#define DISK_KEEPER_H

#include "log/lane.h"

/* Gives LARDER_BUSY if a stopped process is the keeper or, without `waits`, if any is. */
enum larder_status keeper_begin(struct arena *arena, bool waits);
void keeper_end(struct arena *arena);

/* Waits for spillers that were swapping already. Gives LARDER_BUSY likewise. */
enum larder_status keeper_await_spillers(struct arena *arena, bool waits);

bool keeper_is_at_work(const struct arena *arena);

/* May this lane's holder swap stubs in? Call keeper_leave() in any case. */
bool keeper_admit(struct arena *arena, const struct lane *lane);
void keeper_leave(struct arena *arena, const struct lane *lane);

#endif
