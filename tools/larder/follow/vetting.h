/*
 * Refusing a server that would not report every change.
 *
 * Redis before 6.0.6 reports a flush as a change of one odd key. Redis 8.10 and later silently
 * leave out the keys that the follower's user may not read. Asking for the user's rules takes an
 * administrator's rights, so the follower probes instead: it reads a made-up key under each prefix.
 */
#ifndef FOLLOW_VETTING_H
#define FOLLOW_VETTING_H

#include "follow/connection.h"

/* Checks the server's version and the user's rights, and sets connection->probes. */
bool vet_server(struct connection *connection, const struct larder_upstream *upstream);

/* Queues that many probes, since rights can be taken away at any time. */
bool vet_queue_probes(struct connection *connection, const struct larder_upstream *upstream);

/* Does the reply to probe `number` show that the user may still read its prefix? */
bool vet_confirm(const struct connection *connection, const struct larder_upstream *upstream,
                 uint32_t number, const redisReply *reply);

#endif
