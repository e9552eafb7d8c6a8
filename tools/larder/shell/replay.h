/*
 * Expiry while an append-only file is replayed. Its dates may be past, though its later commands
 * prolong the key or build on its value. So a key that is due soon gets a stand-in date, and has
 * its own date back at the end. If the shell is killed, such a key expires within the hour.
 */
#ifndef SHELL_REPLAY_H
#define SHELL_REPLAY_H

#include "verbs/session.h"

/* For the host's map_date. */
int64_t replay_map_date(struct request *r, int64_t date_ms);

/* Gives the keys their own dates back. */
void replay_end(void);

#endif
