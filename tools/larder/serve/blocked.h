/*
 * Clients that wait for members. Such a client keeps its command, which runs again when one of its
 * keys has members. Those that wait for one key are served in the order in which they came.
 */
#ifndef SERVE_BLOCKED_H
#define SERVE_BLOCKED_H

#include "serve/client.h"

/* Makes the client wait, as its outcome says. */
void block(struct client *client);

/* Does nothing if it is not waiting. */
void unblock(struct client *client);

/* Notes that the keys of a client's command may have members now. */
void blocked_note_command(struct client *client);

/* Notes the keys that workers have pushed to. */
void blocked_note_workers(void);

/* Whether there may be a client to serve. No other command should run before that. */
bool blocked_have_news(void);

/* The next client to serve, with its ready_word set, or NULL. */
struct client *blocked_next(void);

/* Schedules those whose time is up. Gives the milliseconds until the next one's is, or -1. */
int blocked_expire(void);

#endif
