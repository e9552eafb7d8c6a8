/*
 * Keeps clients from seeing a command on several keys half done. On the loop, commands run one at a
 * time, and the library makes each atomic for one key. That leaves a command on several keys that
 * has been set aside. It claims its keys, and a command that conflicts with it is parked until it
 * ends.
 *
 * Two commands conflict if they share a key, and either writes. A read of every key, such as KEYS,
 * holds up only writes of several keys, or of every key.
 */
#ifndef SERVE_CLAIMS_H
#define SERVE_CLAIMS_H

#include "serve/client.h"

typedef void key_fn(void *arg, unsigned database, const struct larder_member *key);

/* Visits each key of the client's command, or for EXEC of the queued ones. Gives the verbs' flags.
 */
unsigned command_keys(const struct client *client, key_fn *visit, void *arg);

/* For a running command that has just been set aside. */
void claims_make(struct client *client);

/* Whether the client's command must wait. */
bool claims_conflict(const struct client *client);

void claims_park(struct client *client);

/* Drops any claim of the client's, and then gives those that are parked another turn. */
void claims_release(struct client *client);

#endif
