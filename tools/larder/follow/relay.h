/*
 * Applies the servers' invalidations to the cache, and renews the link in rounds of pings.
 *
 * A round pings every primary, and asks each who the primaries are. A server reports a change
 * before it acknowledges it, so the answer to a ping comes after the report of every change that
 * anyone knew of when it was sent. If all answer, name the primaries that are being followed, and
 * still let the user read the prefixes, nothing has changed unreported up to the round's start.
 */
#ifndef FOLLOW_RELAY_H
#define FOLLOW_RELAY_H

#include "follow/servers.h"

/* Runs until an error, SIGINT or SIGTERM. Gives whether the link ever came up. */
bool relay(struct larder *cache, struct servers *servers, const struct larder_upstream *upstream);

#endif
