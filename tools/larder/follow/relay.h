/*
 * Passing the servers' reports on to the cache, and vouching for it in rounds.
 *
 * A round pings every primary, and asks each who the primaries are. A server reports a change
 * before it acknowledges it, so the answer to a ping comes after the report of every change that
 * anyone knew of when it was sent. If all answer, name the primaries that are being followed, and
 * still let the user read the prefixes, nothing has changed unreported up to the round's start.
 */
#ifndef FOLLOW_RELAY_H
#define FOLLOW_RELAY_H

#include "follow/servers.h"

/* Goes on until there is trouble or the follower is told to end. Tells if the link came up. */
bool relay(struct larder *cache, struct servers *servers, const struct larder_upstream *upstream);

#endif
