/* What a role can call. Each takes a key and an argument, and may ignore either. */
#ifndef MODEL_CALLS_H
#define MODEL_CALLS_H

#include "words.h"

/* ---- reading.c ---- */

/* How a get that has no lane of a writer's changes a slot. */
enum reader { ONLY_LOOKS, WITH_GUEST_LANE, WITH_HOLDS };

void call_get(word key, word reader);
void call_get_plain(word key, word unused);
void call_scan(word no_key, word unused);

/* ---- writing.c ---- */

void call_set(word key, word value);
void call_set_plain(word key, word value);
void call_delete(word key, word unused);
void call_touch(word key, word unused);
void call_incr(word key, word unused);
void call_incr_plain(word key, word unused);

/* The cleaner moves the record at a location. */
void call_clean(word no_key, word location);

/* ---- upkeep.c ---- */

/* Plans a table of up to this many pages. */
void call_plan(word no_key, word pages);

/* Takes this many steps of a migration, or with 0, all that are left. */
void call_migrate(word no_key, word steps);

/* Kills the processes up to this one, and recovers the first lane, which one of them holds. */
void call_recover(word no_key, word process);

/* The resizer takes a segment from the pool, or releases the pages that nobody needs. */
void call_withdraw(word no_key, word unused);
void call_vacate(word no_key, word unused);

#endif
