/*
 * The link of a followed cache: which process is the follower, and of which server and keys. Its
 * state is kept in the gate (arena/gate.h): a followed cache is timed, its link is down while it is
 * lapsed, and each heartbeat extends the time.
 *
 *   ordinary --follow--> down --renew, which clears the cache--> up --lapse or loss--> down
 *
 * So neither a cached value nor a ticket survives a lapse.
 *
 * What is followed changes only while the link is down. So if a reader finds the same gate before
 * and after, with the link up, all that it read in between belongs together.
 *
 * Only the follower writes the time limit and the upstream, and only its death lets another in. A
 * stopped follower can therefore do no more, on resuming, than set a time limit that has already
 * passed.
 */
#ifndef NEAR_LINK_H
#define NEAR_LINK_H

#include "arena/gate.h"

enum { REGION_LINK = 14 };
extern const struct region_spec link_region;

/* The link's state. Unlike gate_check(), this does not mark a lapse. */
enum larder_link_state link_state(const struct arena *arena);

/* Is the key followed? The answer holds only if the gate is the same afterwards. */
bool link_covers(const struct arena *arena, uint32_t database, const void *key, size_t length);

void link_upstream(const struct arena *arena, struct larder_upstream *upstream);
void link_describe(const struct arena *arena, struct larder_link *link);

/* Makes the cache followed, with its link down. For the follower, or the arena's creator. */
void link_configure(struct arena *arena, const struct larder_upstream *upstream);

/* As larder_follow(), larder_link_renew(), larder_link_lost() and larder_unfollow(). */
enum larder_status link_follow(struct arena *arena, const struct larder_upstream *upstream);
enum larder_status link_renew(struct arena *arena, uint64_t sent);
enum larder_status link_lost(struct arena *arena);
enum larder_status link_unfollow(struct arena *arena);

/* Lets another process follow, if this one is the follower. The link stays as it is. */
void link_resign(struct arena *arena);

#endif
