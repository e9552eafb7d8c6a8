/*
 * A time limit on all of an arena's contents, kept in the gate (header.h) and in `valid_until`.
 *
 *   untimed --gate_lapse()--> lapsed --a clear that lifts GATE_LAPSED--> in time
 *                               ^------ valid_until passes, or gate_lapse() ------'
 *
 * Whoever finds the time past marks the gate lapsed, and only the step that raises the epoch lifts
 * that mark. So nothing stored before or during a lapse is served after it.
 */
#ifndef ARENA_GATE_H
#define ARENA_GATE_H

#include "arena/arena.h"
#include "base/clock.h"

/* Is there a time limit, with no lapse marked? */
static inline bool gate_in_time(uint64_t gate)
{
    return (gate & (GATE_TIMED | GATE_LAPSED)) == GATE_TIMED;
}

/*
 * Is the gate unchanged, and its time limit still in the future?
 *
 * Order: the clock is read before the limit, so a reader who is stopped in between sees no false
 * lapse. The limit is read before the gate, and pairs with the release in gate_extend(), so a later
 * epoch's limit is never applied to an earlier epoch's items.
 */
static ALWAYS_INLINE bool gate_fresh(const struct arena *arena, uint64_t gate)
{
    uint64_t now = clock_now();

    return now < shared_acquire(&arena_header(arena)->valid_until) && arena_gate(arena) == gate;
}

/* Returns the gate, with GATE_LAPSED if its time has passed. If writable, also stores the mark. */
uint64_t gate_check(const struct arena *arena);

/* Makes the arena timed and lapsed, so that it serves nothing. */
void gate_lapse(struct arena *arena);

/* Sets the time limit, but does not clear GATE_LAPSED. Only one process at a time may call this. */
void gate_extend(struct arena *arena, uint64_t until);

#endif
