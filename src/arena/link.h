/*
 * The link of a followed cache: two flags in the gate, a heartbeat, and what is followed.
 *
 *   ordinary --follow--> down --renew, which raises the epoch--> up --lapse or loss--> down
 *
 * The heartbeat is the time until which the follower has vouched for the contents. Whoever finds
 * it past marks the link down, and only the step that empties the cache lifts that mark. So
 * nothing stored before or during a lapse is served after it, and a ticket does not outlast one.
 *
 * What is followed changes only while the link is down. So if a reader finds the same gate before
 * and after, with the link up, all that it read in between belongs together.
 *
 * Only the follower writes the heartbeat and the upstream, and only its death lets another in.
 * A stopped follower can therefore do no more, on resuming, than vouch for a time that is past.
 */
#ifndef ARENA_LINK_H
#define ARENA_LINK_H

#include "arena/arena.h"
#include "base/clock.h"

enum { REGION_UPSTREAM = 14 };
extern const struct region_spec upstream_region;

static inline bool gate_is_up(uint64_t gate)
{
    return (gate & (GATE_FOLLOWED | GATE_LINK_DOWN)) == GATE_FOLLOWED;
}

/*
 * Is the gate still this one, and its heartbeat still to come?
 *
 * Order: the time is read before the heartbeat, so a reader who is stopped in between sees no
 * false lapse. The heartbeat is read before the gate, and pairs with the release in link_beat(), so
 * a later link's heartbeat never vouches for an earlier one's items.
 */
static ALWAYS_INLINE bool link_fresh(const struct arena *arena, uint64_t gate)
{
    uint64_t now = clock_now();

    return now < shared_acquire(&arena_header(arena)->heartbeat) && arena_gate(arena) == gate;
}

/* The gate, with GATE_LINK_DOWN if the heartbeat has lapsed. A writable arena keeps that mark. */
uint64_t link_gate(const struct arena *arena);

/* The state, found without marking anything. */
enum larder_link_state link_state(const struct arena *arena);

/* Is the key followed? True only if the gate is the same afterwards. */
bool link_covers(const struct arena *arena, uint32_t database, const void *key, size_t length);

void link_upstream(const struct arena *arena, struct larder_upstream *upstream);
void link_describe(const struct arena *arena, struct larder_link *link);

/* Becomes the follower, unless another is alive. */
enum larder_status link_claim(struct arena *arena);

static inline bool link_is_ours(const struct arena *arena)
{
    return arena_token(arena) && shared_load(&arena_header(arena)->follower) == arena_token(arena);
}

/* ---- For the follower ---- */

/* Makes the cache followed, with its link down. */
void link_lower(struct arena *arena);

/* The link must be down. */
void link_configure(struct arena *arena, const struct larder_upstream *upstream);

/* Moves the heartbeat on from a ping. Returns false, having done nothing, if that is too old. */
bool link_beat(struct arena *arena, uint64_t sent);

void link_resign(struct arena *arena);

#endif
